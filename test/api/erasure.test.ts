import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { recordRun } from "../../src/store/ledger/record.ts";
import { attempts, entries, entry, insert, miss } from "../store/ledger/fixtures.ts";
import { invocation, outage } from "../support/faults.ts";
import { deployment, user, words } from "./chat/rig.ts";

const ACCOUNT = "ten_0000000000000000";
const [ANN, BOB] = ["zq-ann", "zq-bob"];
const DAY = 86_400_000;

afterEach(() => vi.restoreAllMocks());

async function newDeployment() {
  const app = deployment();
  app.simulator.respondWith(({ messages }) => `Answer for ${JSON.stringify(messages).match(/zq-\w+/)}.`);
  await app.client.accounts.updateOwn({ keepText: true });
  return app;
}

/** Does all that leaves a trace, with the user's id in every piece of text. */
async function live(app, id, isolate = app) {
  const client = isolate.client.forUser(id);
  const metadata = { email: `${id}@example.com` };
  const agent = await client.agents.create({ name: `${id} agent`, instructions: `For ${id}.`, metadata });
  const template = "{{ topic }}";
  const prompt = await client.prompts.create({
    name: `${id} first`,
    system: words(900, id),
    template,
    metadata,
  });
  const call = { promptId: prompt.id, variables: { topic: id }, metadata };
  await client.generate(call);
  await client.prompts.update(prompt.id, { name: `${id} renamed`, system: words(1000, id) });
  await client.generate(call);
  await isolate.client.generate({ promptId: prompt.id, variables: { topic: "By the account." } });
  const gone = await client.prompts.create({ name: `${id} deleted`, template: id });
  await client.generate({ promptId: gone.id });
  await isolate.client.prompts.delete(gone.id);

  const documents = [{ id: `${id}-cv`, text: words(2000, id) }];
  const { id: runId } = await client.generate({
    prompt: id,
    documents,
    cache: { documents: true },
    metadata,
  });
  const say = async (request) =>
    (await client.chat({ message: user(`${id} ${Math.random()}`), ...request })).result;
  const { sessionId } = await say({ metadata });
  await say({ sessionId });
  await say({ agentId: agent.id, metadata });
  await client.sessions.delete((await say({ metadata })).sessionId);
  return { runId, sessionId };
}

const count = (text, id) => text.split(id).length - 1;
const traces = (app, id) => ({ d1: count(app.inD1(), id), kv: count(app.inKv(), id) });
const NONE = { d1: 0, kv: 0 };

async function bill(app) {
  const { totals } = await app.client.usage.get();
  return { totals, keys: app.DB.sqlite.prepare("SELECT * FROM key_spend").all() };
}

async function expectViewsToAddUp(app) {
  const { totals } = await app.client.usage.get();
  for (const groupBy of ["user", "session", "promptVersion"]) {
    const { buckets } = await app.client.usage.get({ groupBy });
    const sum = (name) => buckets.reduce((total, bucket) => total + bucket[name], 0);
    expect([sum("requestCount"), sum("inputTokens")]).toEqual([totals.requestCount, totals.inputTokens]);
    expect(buckets.filter((bucket) => bucket.requestCount <= 0)).toEqual([]);
  }
  const anonymous = await app.client.usage.get({ userId: "" });
  expect((await app.client.runs.list({ userId: "" })).data).toHaveLength(anonymous.totals.requestCount);
}

test("nothing of an erased user is left in D1, KV or an export, and the bill and other users are as they were", async () => {
  const app = await newDeployment();
  const { runId } = await live(app, ANN);
  await live(app, BOB);
  await app.settle();
  const before = { bill: await bill(app), bob: traces(app, BOB), run: await app.client.runs.get(runId) };
  expect(Math.min(...Object.values(traces(app, ANN)))).toBeGreaterThan(0);

  expect(await app.client.users.delete(ANN)).toEqual({ finished: true });
  expect(app.inD1().match(/.{0,80}zq-ann.{0,40}/g)).toBeNull();
  await app.settle();
  expect([traces(app, ANN), traces(app, BOB), await bill(app)]).toEqual([NONE, before.bob, before.bill]);
  expect(await app.client.runs.get(runId)).toEqual({
    ...before.run,
    userId: "",
    metadata: {},
    text: null,
    hasContent: false,
    cache: { ...before.run.cache, markers: [], reason: "", block: undefined },
  });
  await expectViewsToAddUp(app);

  let exported = "";
  for await (const page of app.client.transfer.export()) exported += page;
  expect([exported.includes(ANN), exported.includes(BOB)]).toEqual([false, true]);
  const [audited] = (await app.client.audit.list()).data;
  expect(audited).toMatchObject({ action: "user.erase", keyId: "admin", userId: null, details: {} });
});

describe("rows on their way are erased as they arrive, and still billed", () => {
  test("from the queue", async () => {
    const app = await newDeployment();
    const other = app.isolate();
    other.queues.paused = true;
    await live(app, ANN, other);
    await app.client.users.delete(ANN);
    other.queues.paused = false;
    await other.idle();
    await app.settle();
    expect(app.inD1().match(/.{0,80}zq-ann.{0,40}/g)).toBeNull();
    expect(traces(app, ANN)).toEqual(NONE);
    expect((await bill(app)).totals.costUsd).toBe(app.simulator.bill().costNano / 1e9);
    await expectViewsToAddUp(app);
  });

  test("from KV, after an outage of the queue and D1", async () => {
    vi.spyOn(console, "error").mockImplementation(() => {});
    const app = await newDeployment();
    const down = (name, operation) => (name === "d1" ? Promise.reject(outage(name)) : operation());
    const other = app.isolate(invocation({ DB: app.DB, KV: app.kv.location() }, down));
    other.queues.refusing = true;
    await recordRun(other.env, entry({ accountId: ACCOUNT, userId: ANN, startedAt: Date.now() }));
    expect(traces(app, ANN).kv).toBe(1);
    await app.client.users.delete(ANN);
    for (let minute = 0; minute < 11; minute++) await (app.advance(60_000) ?? app.sweep());
    expect([traces(app, ANN), (await bill(app)).totals.requestCount]).toEqual([NONE, 1]);
  });

  test("from a call and a turn that are still running", async () => {
    const app = await newDeployment();
    app.simulator.respondWith(() => ({ text: `Hello, ${ANN}. `.repeat(5), deltas: 5, delayMs: 60 }));
    const client = app.client.forUser(ANN);
    const answers = [await client.completion({ prompt: ANN }), await client.chat({ message: ANN })];
    await app.client.users.delete(ANN);
    const [call, turn] = await Promise.allSettled(answers.map(({ result }) => result));
    expect([call.status, turn.reason.code]).toEqual(["fulfilled", "session_version_mismatch"]);
    await app.settle();
    expect([traces(app, ANN), (await bill(app)).totals.requestCount]).toEqual([NONE, 2]);
  });

  test("from a turn that had its session, and had yet to start its run", async () => {
    const app = await newDeployment();
    const { sessionId } = await app.say({ message: "Hello.", userId: ANN });
    app.DB.sqlite.exec("UPDATE sessions SET lease = 'held'");
    await app.client.users.delete(ANN);
    await insert(app.DB, [
      entry({ accountId: ACCOUNT, userId: ANN, sessionId, startedAt: Date.now() + 500 }),
    ]);
    expect(traces(app, ANN).d1).toBe(0);
  });
});

test("a user who comes back starts afresh, and can be erased again", async () => {
  const app = await newDeployment();
  await live(app, ANN);
  const client = app.client.forUser(ANN);
  await client.users.delete(ANN);
  for (const resource of ["runs", "sessions", "audit"])
    expect((await client[resource].list()).data).toEqual([]);
  expect((await client.usage.get()).totals.requestCount).toBe(0);

  await sleep(2);
  const { runId } = await live(app, ANN);
  await app.settle();
  expect(await client.runs.get(runId)).toMatchObject({ userId: ANN, text: { output: `Answer for ${ANN}.` } });
  expect((await client.usage.get()).totals.requestCount).toBe(8);
  expect((await client.prompts.resolve(`${ANN} renamed`)).version).toBe(2);

  await client.users.delete(ANN);
  await app.settle();
  expect(traces(app, ANN)).toEqual(NONE);
});

test.each([
  ["through the queue", false],
  ["by the next sweeps if the queue refuses", true],
])("a very large user is finished %s", async (_, refusing) => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const app = deployment();
  const fields = { accountId: ACCOUNT, userId: ANN, startedAt: Date.now(), cache: miss("expired") };
  await insert(
    app.DB,
    entries(5_200, (i) => ({ ...fields, sessionId: `ss_${i}` })),
  );
  app.DB.sqlite.exec(`INSERT INTO sessions (account_id, id, agent_id, user_id, metadata, agent_version, created_at, touched)
    SELECT account_id, session_id, 'ag_0000000000000001', user_id, '{}', 1, 0, seq FROM runs LIMIT 450`);
  const before = await bill(app);
  app.queues.refusing = refusing;
  expect(await app.client.users.delete(ANN)).toEqual({ finished: false });
  if (refusing) for (let sweeps = 0; sweeps < 2; sweeps++) await app.sweep().catch(() => {});
  await app.idle();
  expect([traces(app, ANN), await bill(app)]).toEqual([NONE, before]);
});

test("erasure stays inside its account and its user, and needs the write scope", async () => {
  const app = await newDeployment();
  const other = await app.newAccount();
  await other.client.generate({ prompt: "Hello.", userId: ANN });
  await app.client.generate({ prompt: "Hello.", userId: BOB });
  await app.idle();
  const reader = await app.newAccount(["run", "read"]);
  await expect(reader.client.users.delete(ANN)).rejects.toMatchObject({ code: "insufficient_scope" });
  await expect(app.client.forUser(ANN).users.delete(BOB)).rejects.toMatchObject({ code: "forbidden" });
  await expect(app.client.users.delete("")).rejects.toMatchObject({ code: "validation_failed" });
  for (const id of [ANN, "*", "%", "zq-bo", "'"]) await app.client.users.delete(id);
  for (const [client, userId] of [
    [other.client, ANN],
    [app.client, BOB],
  ]) {
    expect((await client.runs.list()).data).toMatchObject([{ userId }]);
    expect((await client.usage.get({ groupBy: "user" })).buckets).toMatchObject([
      { userId, requestCount: 1 },
    ]);
  }
});

test("a key's alarm stays, although a user's agent raised it", async () => {
  const app = deployment();
  const { key } = await app.client.keys.create({ name: "App", scopes: ["run"], monthlyLimitUsd: 0 });
  const { id: agentId } = await app.client.forUser(ANN).agents.create({ name: ANN });
  const call = app.clientFor(key).forUser(ANN).generate({ agentId, prompt: "Hello." });
  await expect(call).rejects.toMatchObject({ code: "spend_limit_reached" });
  await app.idle();
  await app.client.users.delete(ANN);
  expect((await app.client.alarms.list()).data).toMatchObject([{ kind: "spend_limit_reached" }]);
  expect(traces(app, ANN)).toEqual(NONE);
});

test("the alarms of a user's prompt go, and the note of the erasure itself goes after 30 days", async () => {
  const app = deployment();
  const { id: promptId } = await app.client.forUser(ANN).prompts.create({ name: ANN, template: "Hello." });
  const fields = { accountId: ACCOUNT, promptId, promptRef: `${ANN}@v1+0123abcd`, startedAt: Date.now() };
  await insert(app.DB, entries(20, { ...fields, attempts: attempts(2) }));
  await app.sweep();
  expect((await app.client.alarms.list()).data).toHaveLength(1);
  await app.client.users.delete(ANN);
  expect(traces(app, ANN)).toEqual(NONE);
  app.advance(31 * DAY);
  await app.sweep();
  expect(app.DB.sqlite.prepare("SELECT * FROM erasures").all()).toEqual([]);
});

test("an erased user's run no longer leads to the caller's trace", async () => {
  const app = await newDeployment();
  const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
  const [run] = entries(1, () => ({ accountId: "ten_0000000000000000", userId: ANN, traceparent }));
  await insert(app.DB, [run]);
  expect(await app.client.runs.get(run.id)).toMatchObject({ traceparent });
  await app.client.users.delete(ANN);
  expect(await app.client.runs.get(run.id)).not.toHaveProperty("traceparent");
});
