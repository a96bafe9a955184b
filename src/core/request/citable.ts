import type { CitableContent } from "../provider.ts";
import type { Block } from "./block.ts";

/** Being system text, this also tells the planner, and the check on thinking, that the prefix is another. */
export const CITE_INSTRUCTION = "Use citations to back up what you take from the documents.";

/** A block in the form that the provider can cite, if it holds a text or a PDF. A text keeps its wrapping tags. */
export function citable(block: Block): CitableContent | undefined {
  if (block.place !== "user") return undefined;
  const { content, source } = block;
  const citations = { enabled: true } as const;
  if (content.type === "document") return { ...content, citations };
  if (content.type !== "text" || !source || source.repeated) return undefined;
  return {
    type: "document",
    source: { type: "text", media_type: "text/plain", data: content.text },
    citations,
  };
}
