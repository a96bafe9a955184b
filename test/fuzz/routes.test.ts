import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { callers, secretsFor } from "../support/api.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";
import { productionBundle, startMiniflare } from "../support/miniflare.ts";
import { SCALE, SEED } from "./dice.ts";
import { fuzzRound } from "./round.ts";

const ROUNDS = Math.ceil(8 * SCALE);
const REQUESTS = 200;
const vars = { PREAMBLE_FAILED_SIGN_INS_PER_MINUTE: "1000000" };

function inThisProcess() {
  const DB = memoryD1();
  const isolate = startIsolate({ DB, KV: lazyKv({ staleMs: 0 }).location() }, { vars });
  return { ...isolate, DB, close() {} };
}

let bundle;
async function onWorkerd() {
  bundle ??= await productionBundle();
  const provider = await serveSimulator(new Simulator());
  const secrets = secretsFor(provider);
  const { runtime, url, DB } = await startMiniflare(bundle.modules, { ...secrets, ...vars });
  return {
    ...callers(url, fetch),
    DB,
    idle: () => sleep(500),
    close: () => runtime.dispose().then(provider.close),
  };
}

describe(`requests made from the OpenAPI document, with seed ${SEED}`, () => {
  test("get a documented answer, never a server error, and store nothing when refused", {
    timeout: ROUNDS * 60_000,
  }, async () => {
    const start = process.env.FUZZ_RUNTIME === "workerd" ? onWorkerd : inThisProcess;
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    const outcomes = new Map();
    const faults = new Map();
    for (let round = 0; round < ROUNDS; round++) {
      const deployment = await start();
      const found = await fuzzRound(deployment, SEED * 100_000 + round, REQUESTS, outcomes).finally(
        deployment.close,
      );
      for (const fault of found) faults.set(`${fault.operation} ${fault.fault}`, fault);
    }
    expect({
      faults: [...faults.values()],
      logged: [...new Set(logged.mock.calls.flat())].slice(0, 10),
    }).toEqual({ faults: [], logged: [] });

    // A fuzzer that is only ever refused proves little.
    expect([...outcomes].filter(([, { accepted }]) => accepted === 0)).toEqual([]);
    // Some fields are always refused, and some need a state that is rare here, such as a second page.
    const fields = [...outcomes.values()].flatMap(({ fields }) => fields);
    const unreached = [...outcomes].flatMap(([name, { unreached }]) =>
      [...unreached].map((field) => `${name} ${field}`),
    );
    expect(unreached.length / fields.length, unreached.join("\n")).toBeLessThan(0.15);
  });
});
