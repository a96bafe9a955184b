import { afterEach, beforeEach, vi } from "vitest";
import { Simulator } from "../../../src/simulator/index.ts";
import { memoryD1 } from "../../support/d1.ts";
import { startIsolate } from "../../support/isolate.ts";
import { lazyKv } from "../../support/kv.ts";

const NOON = Date.parse("2027-03-10T12:00:00Z");
export const MINUTE = 60_000;
export const later = (ms) => vi.setSystemTime(Date.now() + ms);

/** On the default model, output costs 10 USD a million tokens: this call costs a little over 0.01 USD. */
export const CENT = { prompt: "Write.", maxTokens: 1000 };
export const FULL_ANSWER = { text: "Done.", outputTokens: 1000 };

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers({ now: NOON, toFake: ["Date"] }));
  afterEach(() => void vi.useRealTimers());
}

/** Isolates on one set of stores and one provider, and a key with this limit. */
export async function withKey(monthlyLimitUsd, { isolates = 1, vars, settings } = {}) {
  const simulator = new Simulator(settings);
  simulator.respondWith(() => FULL_ANSWER);
  const app = startIsolate({ DB: memoryD1(), KV: lazyKv({ staleMs: 0 }).location() }, { simulator, vars });
  const apps = [
    app,
    ...Array.from({ length: isolates - 1 }, () => startIsolate(app.env, { simulator, vars })),
  ];
  const admin = app.client;
  const { id: keyId, key } = await admin.keys.create({
    name: "App",
    scopes: ["run", "read", "messages"],
    monthlyLimitUsd,
  });
  const idle = () => Promise.all(apps.map((each) => each.idle()));
  return {
    app,
    apps,
    admin,
    simulator,
    key,
    keyId,
    client: app.clientFor(key),
    limiters: app.env.SPEND_LIMITER,
    idle,
    billedUsd: () => simulator.bill().costNano / 1e9,
    setLimit: (usd) => admin.keys.update(keyId, { monthlyLimitUsd: usd }),
    /** The month's spend by each view of it, in billionths of a dollar. */
    async views() {
      await idle();
      const nano = ({ costUsd, unreportedCostUsd = 0 }) => Math.round((costUsd + unreportedCostUsd) * 1e9);
      let runs = 0;
      let cursor;
      do {
        const page = await admin.runs.list({ limit: 100, cursor });
        for (const run of page.data) runs += nano(run);
        cursor = page.nextCursor;
      } while (cursor);
      const { data: keys } = await admin.keys.list();
      const usage = nano((await admin.usage.get()).totals);
      return { runs, usage, key: Math.round(keys[0].spentThisMonthUsd * 1e9) };
    },
  };
}

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("The call was answered.")),
    (error) => error,
  );

/** What the key's object holds to be spent and reserved, read from a refusal. */
export async function balanceOf({ client }) {
  // Lets a settlement arrive. `idle` would also wait for calls that are held.
  await new Promise(setImmediate);
  const { details } = await failureOf(client.generate({ prompt: "Write.", maxTokens: 128_000 }));
  return {
    spent: Math.round(details.spentThisMonthUsd * 1e9),
    reserved: Math.round(details.reservedUsd * 1e9),
  };
}

export const everyView = (nano) => ({ runs: nano, usage: nano, key: nano });
