import { estimateTokens } from "../core/models/tokens/estimate.ts";

export interface Settings {
  /** The clock, in milliseconds. Cache lifetimes and batches follow it; nothing sleeps on it. */
  now: () => number;
  /** Tokens in one block of text. Counts are remembered, so it must be a pure function. */
  countTokens: (text: string, model: string) => number;
  /** The only key that is let in. Without it, any key is. */
  apiKey?: string;
  /** Makes the key one that is tied to no workspace, so that every request must name this one. */
  workspaceId?: string;
  /** The workspace's default for `inference_geo`. */
  defaultRegion?: string;
  /** How many of the latest request bodies are kept. */
  logLimit: number;
  /** What a reply spends on thinking, up to a quarter of `max_tokens`. */
  thinkingTokens: number;
  /** Time on the clock from the start of a request until its cache entries can be read. */
  firstByteMs: number;
  /** Time on the clock that a batch takes. Past 24 hours, it expires. */
  batchMs: number;

  // The provider does not document the rest.

  /** A hit also renews the shorter entries inside it. */
  hitRenewsNested: boolean;
  /** A 1h marker on a live 5m entry makes it last an hour. */
  remarkExtendsTtl: boolean;
  /** A 5m marker on a live 1h entry cuts it to five minutes. */
  remarkShortensTtl: boolean;
  /** Each block lasts only as long as it was paid to, so a 1h entry lapses with any 5m blocks that it read. */
  blocksKeepPaidTtl: boolean;
  /** Markers ahead of the longest hit are written too. */
  writesBeforeHit: boolean;
  /** A reply that breaks midway still leaves its cache entries. */
  failureLeavesEntries: boolean;
  /** A change of thinking, effort or output format leaves tools and system cached. */
  settingsKeepSystem: boolean;
  /** Where the text that an output format injects sits. */
  formatPosition: "before_system" | "after_system";
  /** The size of that text, beyond the schema itself. */
  formatOverheadTokens: number;
  /** An item of a batch can read what an earlier item of the same batch wrote. */
  batchItemsShareCache: boolean;
  /** Models that check a thinking block's prefix only on newer accounts do so here. */
  newAccount: boolean;
  /** Shortest cacheable prefix by model id, in place of the table's. */
  cacheMinimums: Record<string, number>;
}

export const DEFAULT_SETTINGS: Settings = {
  now: () => Date.now(),
  countTokens: estimateTokens,
  logLimit: 200,
  thinkingTokens: 16,
  firstByteMs: 0,
  batchMs: 0,
  hitRenewsNested: false,
  remarkExtendsTtl: false,
  remarkShortensTtl: false,
  blocksKeepPaidTtl: false,
  writesBeforeHit: false,
  failureLeavesEntries: false,
  settingsKeepSystem: false,
  formatPosition: "before_system",
  formatOverheadTokens: 50,
  batchItemsShareCache: false,
  newAccount: true,
  cacheMinimums: {},
};
