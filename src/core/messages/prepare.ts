import type { Call } from "../call.ts";
import { invalidField } from "../errors.ts";
import type { Catalog } from "../models/catalog.ts";
import type { MessagesBody } from "./body.ts";
import { removeMember } from "./edits.ts";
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

/** Checks what the account may send, and adds its tag and the stored prompt. With neither, the body is the caller's own. */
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
  const edited = body.edited([
    ...removeMember(body.root, "preamble"),
    ...settings,
    ...prepend(body, "tools", tools),
    ...prepend(body, "system", tag ? [{ type: "text", text: tag }, ...system] : system),
    ...prepend(body, "messages", messages),
  ]);
  return { body: edited, outputFields };
}
