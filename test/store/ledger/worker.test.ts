import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { CONSUMERS, PRODUCERS } from "../../support/queue.ts";
import { startServer } from "../../support/server.ts";

let server;

beforeAll(async () => {
  server = await startServer();
});

afterAll(() => server.close());

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const sweep = () => server.worker.scheduled({ cron: "* * * * *" });
const many = (count, call) => Promise.all(Array.from({ length: count }, call));

test("the queues of the other tests are those of wrangler.toml", () => {
  const { queueConsumers, queueProducers } =
    unstable_getMiniflareWorkerOptions("wrangler.toml").workerOptions;
  expect(queueConsumers).toEqual(CONSUMERS);
  expect(Object.entries(queueProducers).map(([name, { queueName }]) => [name, queueName])).toEqual(
    Object.entries(PRODUCERS),
  );
});

test("a dead letter outlasts half a day of consumers that die, within the free plan's day", () => {
  const { maxRetries, retryDelay } = CONSUMERS["preamble-dead-letters"];
  expect((maxRetries * retryDelay) / 3600).toBeGreaterThan(12);
  expect((maxRetries * retryDelay) / 3600).toBeLessThan(24);
});

test("in the real runtime, the queue writes the rows with no reader to prompt them", async () => {
  const { id, client } = await server.newAccount();
  await many(40, () => client.generate({ prompt: "Hello." }));
  const count = server.env.DB.prepare("SELECT count(*) AS n FROM runs WHERE account_id = ?").bind(id);
  await eventually(async () => expect(await count.first("n")).toBe(40));
});

test("a caller that hangs up still leaves a cancelled run with its input paid for", async () => {
  const { client } = await server.newAccount();
  server.simulator.script({ text: "And one more. ".repeat(500), deltas: 500, delayMs: 20 });
  const caller = new AbortController();
  await client.completion({ prompt: "Count.", signal: caller.signal });
  caller.abort();
  await eventually(async () => {
    const [run] = (await client.runs.list()).data;
    expect(run).toMatchObject({ status: "cancelled", usageComplete: false });
    expect(run.costUsd).toBeGreaterThan(0);
  });
});

test("calls succeed while D1 refuses their rows, and the queue makes the totals whole", async () => {
  const { client } = await server.newAccount();
  const { DB } = server.env;
  await DB.exec("CREATE TRIGGER outage BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'down'); END");
  const results = await many(10, () => client.generate({ prompt: "Hello." }));
  expect((await client.usage.get()).totals.requestCount).toBe(0);
  await DB.exec("DROP TRIGGER outage");
  await eventually(async () => {
    const { totals } = await client.usage.get();
    expect(totals.requestCount).toBe(10);
    expect(totals.costUsd).toBeCloseTo(10 * results[0].costUsd, 9);
  });
});

test("answers that keep needing repair raise an alarm, which reaches the webhook signed", async () => {
  const { client } = await server.newAccount();
  const received = [];
  const hook = createServer(async (request, response) => {
    received.push([await text(request), request.headers]);
    response.end();
  });
  await new Promise((resolve) => hook.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => hook.close());
  const { webhookSecret } = await client.accounts.updateOwn({
    webhookUrl: `http://127.0.0.1:${hook.address().port}`,
  });

  const schema = {
    type: "object",
    properties: { days: { type: "integer", minimum: 1 } },
    required: ["days"],
  };
  server.simulator.respondWith(({ messages }) => ({ json: { days: messages.length - 1 } }));
  await many(20, () => client.generate({ prompt: "Notice?", output: { type: "object", schema } }));
  expect((await client.usage.get()).totals.meanAttempts).toBe(2);
  await sweep();

  const data = await eventually(async () => {
    const { data } = await client.alarms.list({ status: "open" });
    expect(data).toMatchObject([{ kind: "attempts_high", value: 2, deliveries: [{ status: "delivered" }] }]);
    return data;
  });
  expect(received.map((request) => new Webhook(webhookSecret).verify(...request))).toMatchObject([
    { type: "alarm.raised", data: { id: data[0].id } },
  ]);
});
