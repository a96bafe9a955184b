import { type Block, messageBlock } from "../request/block.ts";
import { measure, measureFixed } from "../request/measure.ts";
import type { Draft } from "./draft.ts";

/** A prompt's own turns. Those before the first variable are the same in every call, and so extend the prefix. */
export async function messageBlocks({ setup, model }: Draft): Promise<Block[]> {
  const blocks: Block[] = [];
  let isFixed = true;
  for (const [index, { role, text, variables }] of (setup.messages ?? []).entries()) {
    isFixed &&= variables.length === 0;
    // The provider refuses a blank block, which a condition can leave.
    if (!/\S/.test(text)) continue;
    const size =
      variables.length > 0 ? { ...(await measure(text, model)), variables } : await measureFixed(text, model);
    const facts = { ...size, name: `message:${index + 1}`, place: role };
    const content = { type: "text" as const, text };
    blocks.push(
      isFixed
        ? messageBlock("message", content, { ...facts, stability: "prompt" })
        : messageBlock("message_variable", content, facts),
    );
  }
  return blocks;
}
