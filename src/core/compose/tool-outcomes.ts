import type { ToolOutcome } from "../call.ts";
import type { Content } from "../provider.ts";
import type { Block } from "../request/block.ts";
import { digestOf } from "../request/measure.ts";
import type { Part } from "./budget/budget.ts";

/** The id says what the text is, since outside an open loop nothing else does. */
export function outcomeSection({ toolCallId, name, text, failed }: ToolOutcome): {
  name: string;
  text: string;
  untrusted: { id: string };
} {
  const id = `${failed ? "error" : "result"} of ${name} call ${toolCallId}`;
  return { name: `tool result:${name}`, text, untrusted: { id } };
}

/** `tool_result` blocks while the loop is open, and plain text once it is not. `parts` begins with the outcomes'. */
export function outcomeBlocks(outcomes: ToolOutcome[], parts: Part[], inLoop: boolean): Promise<Block[]> {
  const blocks = outcomes.flatMap(({ toolCallId, failed }, index) => {
    const part = parts[index];
    if (!part?.text) return [];
    const content: Content = inLoop
      ? {
          type: "tool_result",
          tool_use_id: toolCallId,
          content: part.text,
          ...(failed && { is_error: true }),
        }
      : { type: "text", text: part.text };
    return toBlock(part, content);
  });
  return Promise.all(blocks);
}

async function toBlock({ name, tokens, text }: Part, content: Content): Promise<Block> {
  return {
    kind: "attachment",
    name,
    place: "user",
    content,
    tokens,
    digest: await digestOf(content.type + text),
  };
}
