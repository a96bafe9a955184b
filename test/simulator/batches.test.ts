import { expect, test } from "vitest";
import { BASE, block, MINUTE, rig } from "./rig.ts";

const item = (custom_id, changes = {}) => ({ custom_id, params: { ...BASE, ...changes } });

async function resultsOf(client, id) {
  const results = {};
  for await (const line of await client.messages.batches.results(id)) results[line.custom_id] = line.result;
  return results;
}

test("ends when it is due, reports each item, and bills the successes once at half price", async () => {
  const { client, clock, simulator } = rig({ batchMs: 10 * MINUTE });
  const { batches } = client.messages;
  simulator.script({ text: "yes", outputTokens: 10 }, { error: { status: 529 } });
  const requests = [
    item("good"),
    item("busy"),
    item("bad", { temperature: 1 }),
    item("streams", { stream: true }),
  ];
  const { id } = await batches.create({ requests });
  expect(await batches.retrieve(id)).toMatchObject({
    processing_status: "in_progress",
    request_counts: { processing: 4 },
  });

  clock.now += 10 * MINUTE;
  const [ended] = await Promise.all([batches.retrieve(id), batches.retrieve(id)]);
  expect(ended).toMatchObject({
    processing_status: "ended",
    request_counts: { processing: 0, succeeded: 1, errored: 3 },
  });
  const invalid = { type: "errored", error: { error: { type: "invalid_request_error" } } };
  expect(await resultsOf(client, id)).toMatchObject({
    good: { type: "succeeded", message: { usage: { service_tier: "batch" } } },
    busy: { type: "errored", error: { error: { type: "overloaded_error" } } },
    bad: invalid,
    streams: invalid,
  });
  // 8 tokens at $1 and 10 at $5 a million.
  expect(simulator.bill()).toMatchObject({ calls: 1, costNano: 58_000 });
});

test("cancelled and expired items are not billed, and results go after 29 days", async () => {
  const { client, clock, simulator } = rig({ batchMs: Infinity });
  const { batches } = client.messages;
  const cancelled = await batches.create({ requests: [item("a")] });
  const forgotten = await batches.create({ requests: [item("a")] });
  expect((await batches.cancel(cancelled.id)).processing_status).toBe("canceling");
  expect(await resultsOf(client, cancelled.id)).toEqual({ a: { type: "canceled" } });
  clock.now += 24 * 60 * MINUTE;
  expect(await resultsOf(client, forgotten.id)).toEqual({ a: { type: "expired" } });
  expect(simulator.bill().calls).toBe(0);
  clock.now *= 29;
  await expect(batches.retrieve(forgotten.id)).rejects.toMatchObject({ status: 404 });
});

test.each([[[]], [[item("a"), item("a")]], [[item("no spaces")]]])(
  "refuses bad ids or no items (%#)",
  async (requests) => {
    await expect(rig().client.messages.batches.create({ requests })).rejects.toMatchObject({ status: 400 });
  },
);

test.each([
  [false, 0],
  [true, 1000],
])("batchItemsShareCache %s reads %i tokens", async (batchItemsShareCache, cacheReadTokens) => {
  const { client, simulator } = rig({ batchItemsShareCache });
  const system = [block("s", 1000, "5m")];
  const { id } = await client.messages.batches.create({
    requests: [item("a", { system }), item("b", { system })],
  });
  await resultsOf(client, id);
  expect(simulator.bill()).toMatchObject({ cacheReadTokens });
});
