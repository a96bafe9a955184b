import type { Model } from "../../../../src/core/models/catalog.ts";
import { costNano, NO_USAGE } from "../../../../src/core/models/cost.ts";
import type { Ttl } from "../../../../src/core/provider.ts";
import { cachingFetch } from "../../../../src/library/index.ts";
import type { Assumptions } from "../assumptions.ts";
import { CacheAccount } from "../policies.ts";
import { bodyOf, providerFor } from "./bodies.ts";
import type { Block, TimedCall } from "./transcripts.ts";

const ORIGIN_MS = Date.UTC(2027, 0, 1);

type Marks = Partial<Record<Block["place"], Ttl>>;

/** Each marks the last block in the places that it names. */
const RIVALS = {
  usual: { system: "5m", user: "5m" },
  hour: { system: "1h", user: "1h" },
  handRule: { system: "1h", assistant: "1h", user: "5m" },
} satisfies Record<string, Marks>;

export type Shares = Record<"planner" | "hour" | "handRule" | "neverExpires", number>;

/** Input bills, as shares of the bill under the agent's usual markers. The planner's calls go through `cachingFetch`. */
export async function replaySessions(
  calls: TimedCall[],
  model: Model,
  assumed: Assumptions = {},
): Promise<Shares> {
  const account = new CacheAccount(assumed);
  let time = 0;
  const now = (): number => ORIGIN_MS + time;
  const send = cachingFetch({ fetch: providerFor(account, now, model), now });
  for (const { atMs, blocks } of calls) {
    time = atMs;
    await send("http://127.0.0.1/v1/messages", { method: "POST", body: bodyOf(blocks, model) });
  }

  const [usual, hour, handRule] = Object.values(RIVALS).map((marks) => costOf(calls, marks, model, assumed));
  return {
    planner: account.costNano / usual,
    hour: hour / usual,
    handRule: handRule / usual,
    neverExpires: (costIfFree(calls, model) * (assumed.tokenFactor ?? 1)) / usual,
  };
}

export function costOf(calls: TimedCall[], marks: Marks, model: Model, assumed: Assumptions): number {
  const account = new CacheAccount(assumed);
  for (const { atMs, blocks } of calls) {
    const markers = Object.entries(marks)
      .map(([place, ttl]) => ({ block: blocks.findLastIndex((block) => block.place === place), ttl }))
      .filter(({ block }) => block >= 0);
    account.send(blocks, markers, atMs, model);
  }
  return account.costNano;
}

/** With a cache that never expires and charges nothing extra to write. */
function costIfFree(calls: TimedCall[], model: Model): number {
  const sent = new Set<Block>();
  let nano = 0;
  for (const { blocks } of calls) {
    const cacheReadTokens = blocks.findLast((block) => sent.has(block))?.end ?? 0;
    nano += costNano(
      { ...NO_USAGE, cacheReadTokens, inputTokens: blocks.at(-1).end - cacheReadTokens },
      model,
    );
    for (const block of blocks) sent.add(block);
  }
  return nano;
}
