import { expect, it } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { ask, OPUS, SONNET, startRoute } from "./messages/rig.ts";

it("a run that a fallback answered says so, is found by that, and counts in usage", async () => {
  const { client, simulator, post, runOf } = startRoute();
  await client.agents.update("default", { fallbackModels: [SONNET] });
  const plain = await runOf(await post(ask({ model: OPUS })));
  simulator.script({ error: { status: 529 } });
  const fell = await runOf(await post(ask({ model: OPUS }), { headers: { "x-ba-user-id": "ann" } }));
  expect([plain.fallbackFrom, fell.fallbackFrom, fell.model]).toEqual([undefined, OPUS, SONNET]);

  const found = async (fallback) => (await client.runs.list({ fallback })).data.map(({ id }) => id);
  expect([await found(true), await found(false)]).toEqual([[fell.id], [plain.id]]);
  await client.users.delete("ann");
  for (const groupBy of ["day", "key", "user"]) {
    const { totals, buckets } = await client.usage.get({ groupBy });
    expect([totals.fallbackCount, ...buckets.map((bucket) => bucket.fallbackCount)], groupBy).toEqual([1, 1]);
  }
});

it("a run of several attempts lists them, and their costs add up to the bill", async () => {
  const { client, simulator, idle } = startRoute();
  simulator.script('{"n": -1}', '{"n": 1}');
  const schema = { type: "object", properties: { n: { type: "integer", minimum: 0 } }, required: ["n"] };
  const { id } = await client.generate({ prompt: "Count.", output: { type: "object", schema } });
  await idle();
  const [first, second, ...more] = (await client.runs.get(id)).attemptList;
  expect(more).toEqual([]);
  expect(first.costUsd + second.costUsd).toBeCloseTo(simulator.bill().costNano / 1e9, 9);
});

it("a batch has a cost once its runs are recorded, and only its own account and user see it", async () => {
  let now = Date.now();
  const server = startRoute({ simulator: new Simulator({ batchMs: 1000, now: () => now }) });
  const { client, key, keyId } = await server.newAccount(["read", "messages"]);
  const create = (...ids) =>
    server.create(
      { requests: ids.map((custom_id) => ({ custom_id, params: ask() })) },
      { key, path: "/v1/messages/batches", headers: { "x-ba-user-id": "ann" } },
    );
  const [{ id }, other] = [await create("a", "b"), await create("c")];
  expect(await client.batches.get(id)).toMatchObject({
    status: "in_progress",
    recorded: false,
    costUsd: null,
    keyId,
  });
  expect((await client.batches.cancel(other.id)).processing_status).toBe("canceling");

  now += 1000;
  for (const each of [id, other.id]) await client.batches.refresh(each);
  await server.idle();
  expect((await client.batches.list()).data).toMatchObject([
    { id: other.id, counts: { canceled: 1 }, costUsd: 0 },
    {
      id,
      status: "ended",
      counts: { succeeded: 2 },
      recorded: true,
      costUsd: server.simulator.bill().costNano / 1e9,
    },
  ]);
  const runs = (await client.runs.list({ batchId: id })).data;
  expect(runs.map(({ metadata }) => metadata.batch.customId).sort()).toEqual(["a", "b"]);
  expect((await (await client.batches.results(id)).text()).trim().split("\n")).toHaveLength(2);
  await expect(client.batches.cancel(id)).rejects.toMatchObject({ code: "provider_rejected", status: 400 });

  for (const stranger of [server.client, client.forUser("bob")]) {
    expect((await stranger.batches.list()).data).toEqual([]);
    await expect(stranger.batches.get(id)).rejects.toMatchObject({ code: "not_found" });
    await expect(stranger.batches.refresh(id)).rejects.toMatchObject({ code: "not_found" });
  }
});
