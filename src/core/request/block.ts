import type { Quotable } from "../documents/document.ts";
import type { Content, ProviderTool } from "../provider.ts";

/** What a block holds, as previews and cache reports name it. */
export const BLOCK_KINDS = [
  "tool",
  /** The account's random tag, which keeps its cache entries apart from other accounts'. */
  "tag",
  "instructions",
  "include",
  /** A prompt's system text, or its lines before the first variable. */
  "system",
  "trust",
  "schema",
  "examples",
  /** A prompt's system text from the line of its first variable on. */
  "system_variable",
  /** One of a prompt's own turns, before the first that has a variable. */
  "message",
  /** One of a prompt's own turns, from the first that has a variable on. */
  "message_variable",
  "history",
  /** An image or a tool result in the newest turn. */
  "attachment",
  "document",
  /** A template's lines before its first variable. */
  "template_head",
  /** The rest of the rendered template, or the question. */
  "input",
  /** An invalid answer, or the errors sent back about it. */
  "repair",
] as const;
export type BlockKind = (typeof BLOCK_KINDS)[number];

/** Which other requests are expected to hold the same block. The planner reads this, and never guesses it. */
export type Stability =
  /** Calls to any of the agent's prompts. */
  | "agent"
  /** Every call to the prompt. */
  | "prompt"
  /** Calls to the prompt with the same variables. Such a block stands among the fixed ones, so a change is reported. */
  | "variables"
  /** Later turns of the same conversation. */
  | "conversation"
  /** None, unless traffic shows otherwise. */
  | "call";

/** What is known of a block without its text. This is all that the planner and the ledger see. */
export interface BlockFacts {
  kind: BlockKind;
  stability: Stability;
  /** For people: `instructions`, `include:house-style`, `document:msa`. */
  name: string;
  /** Estimated, for this block alone. */
  tokens: number;
  /** 16 hex digits over this block's content alone. */
  digest: string;
  /** The variables that were rendered into it. */
  variables?: string[];
  /** In a caller's own body: other calls may share just this much. `marked` means that the caller put a marker here. */
  boundary?: "marked" | "possible";
}

export type Block = BlockFacts & {
  /** The document that the block holds. */
  source?: Quotable;
} & (
    | { place: "tools"; content: ProviderTool }
    | { place: "system"; content: Extract<Content, { type: "text" }> }
    | { place: "user" | "assistant"; content: Content }
  );

/** A block seen as the end of a prefix that the provider could cache. */
export interface Prefix extends BlockFacts {
  /** Over the model, format, effort and every block through this one. */
  hash: string;
  /** Estimated tokens from the start of the request through this block. */
  end: number;
  /** False for a block that cannot carry a marker, such as thinking. */
  markable: boolean;
  /** True for a block of one of the model's own messages. */
  answer?: boolean;
}

/** A user message and its answer. */
export type HistoryTurn = Block[];

/** By default a block of the user's message, which is named for its kind and belongs to this call alone. */
export function messageBlock(
  kind: BlockKind,
  content: Content,
  facts: Pick<BlockFacts, "tokens" | "digest"> & Partial<BlockFacts> & { place?: "user" | "assistant" },
): Block {
  return { kind, name: kind, stability: "call", place: "user", content, ...facts };
}

export function tokensOf(blocks: readonly { tokens: number }[]): number {
  return blocks.reduce((sum, block) => sum + block.tokens, 0);
}

export function sourcesIn(blocks: Block[]): Quotable[] {
  return blocks.flatMap(({ source }) => source ?? []);
}
