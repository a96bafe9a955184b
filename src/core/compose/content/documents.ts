import { messageBlock } from "../../request/block.ts";
import { digestOf } from "../../request/measure.ts";
import type { Draft } from "../draft.ts";
import { type Fittable, PRIORITY } from "./content.ts";

/** Each document is trimmed, wrapped, and sent as a block of its own. One that got no room is left out. */
export function documentContent({ documents }: Draft): Fittable {
  const sections = documents.map(({ id, text, priority = PRIORITY.document, trimmable, minTokens }) => {
    return { name: `document:${id}`, text, priority, trimmable, minTokens, untrusted: { id } };
  });
  return {
    sections,
    toBlocks(partOf) {
      const kept = sections.map(partOf).filter((part) => part.text);
      const blocks = kept.map(async ({ name, text, tokens }) =>
        messageBlock("document", { type: "text", text }, { name, tokens, digest: await digestOf(text) }),
      );
      return Promise.all(blocks);
    },
  };
}
