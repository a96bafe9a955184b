import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { toRow } from "../../../src/store/ledger/row.ts";
import { entries } from "../../store/ledger/fixtures.ts";
import { callers, secretsFor } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";

const simulator = new Simulator();
const EVENTUALLY = { timeout: 30_000, interval: 200 };
let provider, worker, api;

beforeAll(async () => {
  provider = await serveSimulator(simulator);
  const vars = secretsFor(provider);
  worker = await startMiniflare((await productionBundle()).modules, vars);
  api = callers(worker.url, fetch);
});
afterAll(async () => {
  await worker.runtime.dispose();
  await provider.close();
});

const spentBy = async (keyId) =>
  (await api.client.keys.list()).data.find(({ id }) => id === keyId).spentThisMonthUsd;

test("200 calls at once stay under a limit, and raise its alarm", async () => {
  const { id, key } = await api.client.keys.create({ name: "App", monthlyLimitUsd: 1 });
  simulator.respondWith(() => ({ text: "Done.", outputTokens: 14_000, delayMs: 50 }));
  const call = () => api.call("POST", "/v1/agents/default/generation", { prompt: "Write." }, { key });
  const statuses = (await Promise.all(Array.from({ length: 200 }, call))).map(({ status }) => status);
  expect(statuses.filter((status) => ![200, 402, 429].includes(status))).toEqual([]);
  await vi.waitFor(async () => expect((await call()).status).toBe(402), EVENTUALLY);

  // Each costs 0.14 and could cost 0.176, so a seventh does not fit after six.
  expect(simulator.bill().calls).toBe(6);
  await vi.waitFor(async () => {
    expect(await spentBy(id)).toBe(simulator.bill().costNano / 1e9);
    expect((await api.client.alarms.list()).data).toMatchObject([{ kind: "spend_limit_reached", keyId: id }]);
  }, EVENTUALLY);
});

test("the object's own alarm records a lost run", async () => {
  const { id: keyId } = await api.client.keys.create({ name: "App", monthlyLimitUsd: 1 });
  const startedAt = Date.now();
  const [entry] = entries(1, { keyId, startedAt, status: "lost", costNano: 0, unreportedCostNano: 0.25e9 });
  const namespace = await worker.runtime.getDurableObjectNamespace("SPEND_LIMITER");
  await namespace
    .get(namespace.idFromName(keyId))
    .reserve(
      { limitNano: 1e9, month: "", settledNano: 0, unreservedNano: 0 },
      { runId: entry.id, startedAt, nano: 0.25e9, lifetimeMs: 100, lostRow: toRow(entry) },
    );
  await vi.waitFor(async () => expect(await spentBy(keyId)).toBe(0.25), EVENTUALLY);
});
