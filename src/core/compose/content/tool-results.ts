import type { Content } from "../../provider.ts";
import { messageBlock } from "../../request/block.ts";
import { digestOf } from "../../request/measure.ts";
import type { Draft } from "../draft.ts";
import { type Fittable, PRIORITY } from "./content.ts";

/** Whole `tool_result` blocks while the tool loop is open. Once it is not, plain text that can be trimmed. */
export function toolResultContent({ toolOutcomes, loop }: Draft): Fittable {
  const sections = toolOutcomes.map(({ toolCallId, name, text, failed }) => ({
    name: `tool result:${name}`,
    text,
    priority: PRIORITY.document,
    trimmable: !loop,
    // The id marks the text as a tool's result, since outside an open loop there is no `tool_result` block to do so.
    untrusted: { id: `${failed ? "error" : "result"} of ${name} call ${toolCallId}` },
    toolResultFields: { tool_use_id: toolCallId, ...(failed && { is_error: true }) },
  }));
  return {
    sections,
    toBlocks(partOf) {
      const kept = sections.filter((section) => partOf(section).text);
      const blocks = kept.map(async (section) => {
        const { name, text, tokens } = partOf(section);
        const content: Content = loop
          ? { type: "tool_result", ...section.toolResultFields, content: text }
          : { type: "text", text };
        return messageBlock("attachment", content, {
          name,
          tokens,
          digest: await digestOf(content.type + text),
        });
      });
      return Promise.all(blocks);
    },
  };
}
