import type { CacheOverride } from "../../core/cache/marker.ts";
import type { Call } from "../../core/call.ts";
import { PreambleError } from "../../core/errors.ts";
import { findModel, type Model } from "../../core/models/catalog.ts";
import type { Preview } from "../../core/result/result.ts";
import { preview, type RunContext } from "../../core/run.ts";
import { badInput } from "../../eval/bad-input.ts";
import type { Question } from "./questions.ts";

/** Questions whose requests are the same as far as the end of the document, so that one can cache it for the rest. */
export interface Group {
  questions: { position: number; name: Question["name"]; call: Call }[];
  /** The tokens ahead of the document, or 0 if they are not cached. */
  prefixTokens: number;
}

export interface Plan {
  groups: Group[];
  model: Model;
  context: RunContext;
  /** Whether one document should go first, to cache what comes ahead of every document. */
  sharesPrefix: boolean;
}

/**
 * A cache entry must last until the provider starts on the next batch, so it is written for an hour.
 * That costs twice the input price, and pays off from the third use.
 */
const FEWEST_USES = 3;
const PREFIX_ONLY = { ttl: "1h", documents: false } as const;
const WITH_DOCUMENT = { ttl: "1h", documents: true } as const;

/** Checks every question against the prompt, before anything is sent, and decides what is cached. */
export async function planBatch(
  base: Call,
  questions: Question[],
  documents: number,
  context: RunContext,
): Promise<Plan> {
  const groups = new Map<string, Group>();
  let model = "";
  for (const [position, { name, place, question = base.question, variables }] of questions.entries()) {
    const call = { ...base, question, variables: { ...base.variables, ...variables } };
    const previewed = await preview(
      { ...call, documents: [{ text: "A document." }], cache: PREFIX_ONLY },
      context,
    ).catch((error) => {
      throw place && error instanceof PreambleError ? badInput(`${place}: ${error.message}`) : error;
    });
    const group = groups.get(previewed.prefixSignature) ?? {
      questions: [],
      prefixTokens: markedTokens(previewed),
    };
    group.questions.push({ position, name, call });
    groups.set(previewed.prefixSignature, group);
    model = previewed.model;
  }
  for (const group of groups.values()) {
    const cache = cacheFor(group.questions.length, documents);
    for (const { call } of group.questions) call.cache = cache;
    if (!cache || documents === 1) group.prefixTokens = 0;
  }
  return {
    groups: [...groups.values()],
    model: findModel(model, context.catalog),
    context,
    sharesPrefix: [...groups.values()].some(({ prefixTokens }) => prefixTokens > 0),
  };
}

function cacheFor(questions: number, documents: number): CacheOverride {
  if (questions >= FEWEST_USES) return WITH_DOCUMENT;
  return documents >= FEWEST_USES ? PREFIX_ONLY : false;
}

/** The tokens up to a request's last cache marker. */
export function markedTokens({ blocks, cache }: Preview): number {
  return blocks
    .slice(0, (cache.markers.at(-1)?.block ?? -1) + 1)
    .reduce((sum, { tokens }) => sum + tokens, 0);
}
