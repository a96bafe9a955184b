import type { Call } from "../call.ts";
import { invalidField } from "../errors.ts";
import type { Catalog } from "../models/catalog.ts";
import type { MessagesBody } from "./body.ts";
import { type Edit, removeMember } from "./edits.ts";
import { prepend } from "./prepend.ts";
import { assertNoSharedResources } from "./shared-resources.ts";
import { promptParts } from "./stored-prompt.ts";

export interface PrepareOptions {
  catalog?: Catalog;
  /** The account's tag. Only the default account has none. */
  tag?: string;
  /** False for counting tokens, which takes no `max_tokens`. */
  generates: boolean;
}

/** Checks what the account may send, and edits its tag and the stored prompt into the body. */
export async function prepareBody(
  body: MessagesBody,
  { prompt, ...call }: Call,
  options: PrepareOptions,
): Promise<{ body: MessagesBody; outputFields: string[] }> {
  const { tag } = options;
  if (!body.get("messages")?.items) throw invalidField("/messages", "Expected a list of messages.");
  if (tag) assertNoSharedResources(body);
  const parts = prompt && (await promptParts(body, { ...call, prompt }, options));
  const { tools = [], system = [], messages = [], settings = [], outputFields = [] } = parts ?? {};
  const tagged = tag ? tagBlock(body, tag) : undefined;
  body.edit([
    ...removeMember(body.root, "preamble"),
    ...settings,
    ...(tagged?.edits ?? []),
    ...prepend(body, "tools", tools),
    ...prepend(body, "system", tagged ? [tagged.block, ...system] : system),
    ...prepend(body, "messages", messages),
  ]);
  return { body, outputFields };
}

/** Tools come ahead of the tag, so every account could read an entry that ends on one. Their marker moves to the tag. */
function tagBlock(body: MessagesBody, tag: string): { block: object; edits: Edit[] } {
  const marked = body.get("tools")?.items?.filter((tool) => body.get("cache_control", tool)) ?? [];
  const last = marked.at(-1);
  return {
    block: { type: "text", text: tag, cache_control: last && body.value("cache_control", last) },
    edits: marked.flatMap((tool) => removeMember(tool, "cache_control")),
  };
}
