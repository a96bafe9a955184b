import { type Block, tokensOf } from "../../request/block.ts";
import type { Part, Section } from "../budget/section.ts";

/** Lower wins: the caller's own variables, then documents, then old turns. */
export const PRIORITY = { variable: 5, document: 10, history: Number.MAX_VALUE };

/** One kind of a call's content: the room that it asks of the budget, and the blocks made from what it got. */
export interface Fittable {
  sections: Section[];
  toBlocks(partOf: (section: Section) => Part): Block[] | Promise<Block[]>;
}

/** Blocks that are never trimmed, as one line of the budget's report. */
export function untrimmed(name: string, blocks: Block[]): Fittable {
  return { sections: [{ name, tokens: tokensOf(blocks) }], toBlocks: () => blocks };
}
