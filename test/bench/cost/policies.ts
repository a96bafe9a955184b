import type { Model } from "../../../src/core/models/catalog.ts";
import { costNano, type Usage } from "../../../src/core/models/cost.ts";
import type { Ttl } from "../../../src/core/provider.ts";
import type { Prefix } from "../../../src/core/request/block.ts";
import { PromptCache } from "../../../src/simulator/cache.ts";
import { DEFAULT_SETTINGS } from "../../../src/simulator/settings.ts";
import type { Assumptions } from "./assumptions.ts";

type Place = "system" | "document" | "input";

/** Each marks the last block of the kinds that it names. */
export const FIXED_POLICIES = {
  none: { title: "No cache", marks: [], ttl: "5m" },
  automatic: { title: "Automatic", marks: ["input"], ttl: "5m" },
  system: { title: "System", marks: ["system"], ttl: "5m" },
  system1h: { title: "System, 1 hour", marks: ["system"], ttl: "1h" },
  systemAndLast: { title: "System + last", marks: ["system", "input"], ttl: "5m" },
  systemAndLast1h: { title: "System + last, 1 hour", marks: ["system", "input"], ttl: "1h" },
  systemDocumentsAndLast: {
    title: "System + documents + last",
    marks: ["system", "document", "input"],
    ttl: "5m",
  },
} satisfies Record<string, { title: string; marks: Place[]; ttl: Ttl }>;

export function fixedMarkers(
  prefixes: Prefix[],
  { marks, ttl }: { marks: Place[]; ttl: Ttl },
): { block: number; ttl: Ttl }[] {
  const blocks = marks.map((place) => prefixes.findLastIndex(({ kind }) => kind === place));
  return blocks.filter((block) => block >= 0).map((block) => ({ block, ttl }));
}

/** The simulator's cache and a running bill, for requests that need no text. */
export class CacheAccount {
  costNano = 0;
  #now = 0;
  readonly #cache: PromptCache;
  readonly #tokenFactor: number;

  constructor({ rules, tokenFactor = 1 }: Assumptions = {}) {
    this.#cache = new PromptCache({ ...DEFAULT_SETTINGS, ...rules, now: () => this.#now });
    this.#tokenFactor = tokenFactor;
  }

  send(
    request: Pick<Prefix, "hash" | "end">[],
    markers: { block: number; ttl: Ttl }[],
    at: number,
    model: Model,
  ): Usage {
    this.#now = at;
    const prefixes = request.map(({ hash, end }, position) => ({
      key: hash,
      tokens: Math.round(end * this.#tokenFactor),
      position,
    }));
    const marked = markers.map(({ block, ttl }) => ({ ...prefixes[block], ttl }));
    const lookup = this.#cache.look({ prefixes, tokens: prefixes.at(-1).tokens }, marked, model.cacheMinimum);
    lookup.write();
    const usage = { ...lookup.input, outputTokens: 0 };
    this.costNano += costNano(usage, model);
    return usage;
  }
}
