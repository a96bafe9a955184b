import { createHash } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SessionRecord } from "../../../src/contract/sessions-transfer.ts";
import { exportSessions } from "../../../src/store/sessions/export.ts";
import { importSessions } from "../../../src/store/sessions/import.ts";
import { SESSION_SWEEP } from "../../../src/store/sessions/sweep.ts";
import { invocation, outage } from "../../support/faults.ts";
import { deployment, user } from "./rig.ts";

const DAY = 86_400_000;
const SECRETS = ["SYSTEM-SECRET", "QUESTION-SECRET", "DOCUMENT-SECRET", "ANSWER-SECRET"];
const secretsIn = (text) => SECRETS.filter((secret) => text.includes(secret));

async function secretChat(app = deployment(), { agentId, isolate } = {}) {
  await app.client.prompts.create({ name: "p", system: "{{a}}", template: "{{b}}" });
  app.simulator.script(SECRETS[3], "Goodbye.");
  const variables = { a: SECRETS[0], b: SECRETS[1] };
  const { sessionId } = await app.say(
    { agentId, promptId: "p", variables, documents: [{ text: SECRETS[2] }] },
    isolate,
  );
  await app.say({ agentId, sessionId, message: user("Bye.") }, isolate);
  return { app, sessionId, transcript: [SECRETS[1], SECRETS[3], "Bye.", "Goodbye."] };
}

const withStores = (app, around) => app.isolate(invocation({ DB: app.DB, KV: app.kv.location() }, around));

/** Bodies that are due to move, and that KV lacks. */
function addBodies(app, count) {
  const hash = createHash("sha256").update("{}").digest("hex");
  app.DB.sqlite.exec(`
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
    INSERT INTO bodies SELECT printf('b%04d', i), 1, 9, '${hash}', 2, 0 FROM n WHERE i <= ${count};
    INSERT INTO body_parts SELECT id, 0, '{}' FROM bodies WHERE seq = 9`);
}

describe("the sweep", () => {
  test("moves text to KV only once it has spread, and leaves D1 the preview", async () => {
    const { app, sessionId, transcript } = await secretChat();
    await app.sweep();
    expect(secretsIn(app.inD1())).toEqual(SECRETS);
    await app.settle();
    expect([secretsIn(app.inD1()), secretsIn(app.inKv())]).toEqual([[], SECRETS]);
    expect(app.inD1()).toContain("Goodbye.");
    expect(await app.texts(sessionId, app.isolate())).toEqual(transcript);
  });

  test.each([
    ["lost", null],
    ["damaged", "{}"],
  ])("writes again what KV has %s, and waits for that too", async (_, value) => {
    const { app, sessionId, transcript } = await secretChat();
    for (const [key] of app.kv.entries()) app.kv.tamper(key, value);
    await app.settle();
    await app.sweep();
    expect(secretsIn(app.inD1())).toEqual(SECRETS);
    await app.settle();
    expect([secretsIn(app.inD1()), await app.texts(sessionId, app.isolate())]).toEqual([[], transcript]);
  });

  test("does not bring back a session that is deleted and purged while it writes", async () => {
    const { app, sessionId } = await secretChat();
    for (const [key] of app.kv.entries()) app.kv.tamper(key, null);
    app.advance(200_000);
    let meanwhile: Promise<void> | undefined;
    await app.sweep(async (name, operation) => {
      if (name !== "kv.put") return operation();
      meanwhile ??= app.client.sessions
        .delete(sessionId)
        .then(() => app.settle())
        .then(() => app.advance(2000));
      return meanwhile.then(operation);
    });
    expect(secretsIn(app.inKv())).toEqual(SECRETS);
    await app.settle();
    expect(app.inKv()).toBe("");
  });

  test.each([
    [
      "the session is deleted",
      (app, sessionId, agentId) => app.client.sessions.delete(sessionId, { agentId }),
    ],
    ["its agent is deleted", (app, _, agentId) => app.client.agents.delete(agentId)],
    ["it has been idle past the retention", (app) => app.advance(2 * DAY) ?? app.sweep()],
  ])("leaves no text when %s", async (_, remove) => {
    const app = deployment({
      vars: { PREAMBLE_SESSION_RETENTION_DAYS: "30", PREAMBLE_RUN_RETENTION_DAYS: "90" },
    });
    await app.call("PATCH", "/v1/account", { keepText: true });
    const { id: agentId } = await app.client.agents.create({ name: "Support" });
    const { sessionId } = await secretChat(app, { agentId });
    app.advance(29 * DAY);
    await app.settle();
    expect([secretsIn(app.inKv()), secretsIn(app.inD1())]).toEqual([SECRETS, SECRETS.slice(1)]);
    await remove(app, sessionId, agentId);
    await app.settle();
    expect([secretsIn(app.inD1()), app.kv.entries()]).toEqual([[], []]);
    expect(app.inD1()).not.toContain("Goodbye.");
  });

  test("writes no kept text for a queued run whose session has been deleted since", async () => {
    const app = deployment();
    await app.call("PATCH", "/v1/account", { keepText: true });
    const isolate = app.isolate();
    isolate.queues.paused = true;
    const { sessionId } = await secretChat(app, { isolate });
    await app.client.sessions.delete(sessionId);
    isolate.queues.paused = false;
    await isolate.idle();
    await app.settle();
    expect([secretsIn(app.inD1()), secretsIn(app.inKv())]).toEqual([[], []]);
    expect((await app.client.usage.get({ sessionId })).totals.requestCount).toBe(2);
  });

  test.each([
    ["nothing happens", 0],
    ["KV refuses every write", 3000],
  ])("keeps within the free plan for a day on which %s", async (_, unwritten) => {
    const { app } = await secretChat();
    await app.settle();
    addBodies(app, unwritten);
    const changes = app.DB.sqlite.prepare("SELECT total_changes() AS n");
    const before = changes.get().n;
    const used = { "kv.list": 0, "kv.get": 0 };
    const logs = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => logs.mockRestore());
    for (let minute = 0; minute < 1440; minute++) {
      app.advance(60_000);
      const swept = app.sweep((name, operation, [keys]) => {
        used[name] += Array.isArray(keys) ? keys.length : 1;
        return name === "kv.put" ? Promise.reject(outage(name)) : operation();
      });
      await Promise.allSettled([swept]);
    }
    // The plan has 1,000 lists, 100,000 reads and 100,000 rows, and most must be left for traffic.
    expect(used["kv.list"]).toBeLessThan(300);
    expect(used["kv.get"]).toBeLessThan(10_000);
    expect(changes.get().n - before).toBeLessThan(12_000);
    app.advance(1_800_000);
    await app.sweep();
    expect(app.kv.entries()).toHaveLength(unwritten ? 103 : 3);
  });

  test("that runs twice at once writes each missing body once, and is not paused by it", async () => {
    const { app } = await secretChat();
    await app.settle();
    addBodies(app, 20);
    await Promise.all([app.sweep(), app.sweep()]);
    await app.settle();
    expect(app.DB.sqlite.prepare("SELECT * FROM body_parts").all()).toEqual([]);
  });

  test("keeps sessions for good by default", async () => {
    const { app, sessionId, transcript } = await secretChat();
    app.advance(4000 * DAY);
    await app.settle();
    expect(await app.texts(sessionId)).toEqual(transcript);
  });

  test("stays within its share of an invocation's limits under a backlog", async () => {
    const { app } = await secretChat();
    addBodies(app, 9000);
    for (let n = 1; n <= 4900; n++) app.kv.tamper(`sessions/b${String(n).padStart(4, "0")}`, "{}");
    app.DB.sqlite.exec("INSERT INTO tombstones SELECT 'gone' || id, 0 FROM bodies");
    const stores = invocation({ DB: app.DB, KV: app.kv.location() });
    for (const step of Object.values(SESSION_SWEEP))
      await step(stores, app.now(), { sessionRetentionDays: 1 });
    expect(stores.used).toEqual({ d1: 12, kv: 500 });
  });

  test("goes on through the queue until every turn is moved and every deleted one purged", async () => {
    const { app } = await secretChat();
    await app.settle();
    addBodies(app, 9000);
    for (let n = 1; n <= 9000; n++) app.kv.tamper(`sessions/b${String(n).padStart(4, "0")}`, "{}");
    app.DB.sqlite.exec("INSERT INTO tombstones SELECT 'gone' || id, 0 FROM bodies LIMIT 2000");
    await app.sweep();
    await app.idle();
    const left = "SELECT 1 FROM bodies WHERE written_at IS NOT NULL UNION ALL SELECT 1 FROM tombstones";
    expect(app.DB.sqlite.prepare(left).all()).toEqual([]);
  });
});

describe("a turn's storage", () => {
  test("that neither store returns is a retryable 503, never a shorter history", async () => {
    const { app, sessionId, transcript } = await secretChat();
    await app.settle();
    const [key, value] = app.kv.entries()[0];
    app.kv.tamper(key, null);
    const unavailable = { status: 503, retryable: true };
    await expect(app.say({ sessionId, message: "hi" }, app.isolate())).rejects.toMatchObject(unavailable);
    await expect(app.texts(sessionId, app.isolate())).rejects.toMatchObject(unavailable);
    app.kv.tamper(key, value);
    await app.say({ sessionId, message: "hi" }, app.isolate());
    expect([app.simulator.received, (await app.texts(sessionId, app.isolate())).slice(0, 4)]).toEqual([
      3,
      transcript,
    ]);
  });

  test("is committed before the stream finishes, and once when the commit's reply is lost", async () => {
    const app = deployment();
    const { setTimeout } = globalThis;
    const pauses = vi.spyOn(globalThis, "setTimeout");
    pauses.mockImplementation((wake, ms) => setTimeout(wake, ms <= 3000 ? 0 : ms));
    onTestFinished(() => pauses.mockRestore());
    const failing = (times, tookEffect) =>
      withStores(app, async (name, operation, statements) => {
        if (name !== "d1" || !statements.some(({ sql }) => sql.includes("INTO turns")) || times-- <= 0)
          return operation();
        if (tookEffect) await operation();
        throw outage(name);
      });
    app.simulator.script("a1", "unsaved");
    const { sessionId } = await app.say({ message: "q1" }, failing(1, true));
    await expect(app.say({ sessionId, message: "q2" }, failing(9, false))).rejects.toMatchObject({
      code: "service_unavailable",
    });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1"]);
    await app.say({ sessionId, message: "q2" }, failing(4, false));
  });

  test("frees the session after an outage, without waiting for the lease to lapse", async () => {
    const { app, sessionId } = await secretChat();
    let failures = 2;
    const shaky = withStores(app, (name, operation, args) =>
      name === "d1" && args[0].sql.includes("SET lease = NULL") && failures-- > 0
        ? Promise.reject(outage(name))
        : operation(),
    );
    app.simulator.script({ fault: "drop" });
    await expect(app.say({ sessionId, message: "lost" }, shaky)).rejects.toThrow();
    await shaky.idle();
    expect(await app.say({ sessionId, message: "hi" })).toMatchObject({ replayed: false });
  });

  test.each(["", "x"])("is split across rows between characters (offset %j)", async (offset) => {
    const app = deployment();
    const metadata = Array.from({ length: 20 }, (_, at) => (at === 0 ? offset : "") + "🙂".repeat(30_000));
    const messages = metadata.map((each, at) => ({ ...user(`m${at}`), metadata: each }));
    const { sessionId } = await app.say({ messages });
    const isWhole = async () =>
      (await app.isolate().client.sessions.transcript(sessionId))
        .slice(0, -1)
        .every((message, at) => message.metadata === metadata[at]);
    expect(await isWhole()).toBe(true);
    await app.settle();
    expect(await isWhole()).toBe(true);
  });

  test("takes two D1 batches and one KV write when warm, and leaves the account's revision alone", async () => {
    const app = deployment();
    const trips = [];
    const counted = withStores(app, (name, operation, args) => {
      if (name !== "d1" || args.some(({ sql }) => sql.includes("sessions"))) trips.push(name);
      return operation();
    });
    const { sessionId } = await secretChat(app, { isolate: counted });
    await app.settle();
    const revision = app.DB.sqlite.prepare("SELECT revision FROM accounts");
    const before = revision.get();
    trips.length = 0;
    await app.say({ sessionId, message: "hi" }, counted);
    expect([trips, revision.get()]).toEqual([["d1", "d1", "kv.put"], before]);
  });
});

test("an export imports into another account once, and the chat goes on there with the same prefix", async () => {
  const { app, sessionId } = await secretChat();
  await app.settle();
  for (let n = 0; n < 105; n++) await app.say({ sessionId, message: user(`m${n}`), refresh: n === 101 });
  await app.say({ message: "Another session." });
  const other = await app.newAccount();
  const agent = await other.client.agents.get("default");
  const [from, to] = ["ten_0000000000000000", other.id].map((accountId) => ({ db: app.DB, accountId }));

  const pages = [await exportSessions(from, app.env.KV)];
  while (pages.at(-1).nextCursor) pages.push(await exportSessions(from, app.env.KV, pages.at(-1).nextCursor));
  const files = pages.map(({ data }) =>
    JSON.parse(JSON.stringify(data)).map((record, line) => ({
      line,
      record: SessionRecord.parse(record.agentId ? { ...record, agentId: agent.id } : record),
    })),
  );
  await expect(importSessions(to, files[1])).rejects.toMatchObject({ code: "import_conflict" });
  const written = [];
  for (const records of [...files, ...files]) written.push((await importSessions(to, records)).created);
  expect(written).toEqual([100, 10, 0, 0]);

  const transcript = await app.client.sessions.transcript(sessionId);
  const { updatedAt } = await app.client.sessions.get(sessionId);
  await app.client.sessions.delete(sessionId);
  for (let n = 0; n < 3; n++) await app.settle();
  expect(await other.client.sessions.transcript(sessionId)).toEqual(transcript);
  expect(await other.client.sessions.get(sessionId)).toMatchObject({
    updatedAt,
    messageCount: 214,
    promptId: null,
  });
  expect(await app.say({ sessionId, message: user("m7") }, other)).toMatchObject({ replayed: true });
  const { prefixSignature } = transcript.at(-1).metadata.result;
  expect(await app.say({ sessionId, message: "More." }, other)).toMatchObject({ prefixSignature });
});

test("an export leaves out the turns of a session that is deleted while it is read", async () => {
  const { app, sessionId } = await secretChat();
  await app.settle();
  const exporter = withStores(app, async (name, operation) => {
    if (name === "kv.get") await app.client.sessions.delete(sessionId);
    return operation();
  });
  const text = (await Array.fromAsync(exporter.client.transfer.export())).join("");
  expect(secretsIn(text)).toEqual([]);
  await (await app.newAccount()).client.transfer.import(text);
});
