import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SessionRecord } from "../../../src/contract/sessions-transfer.ts";
import { exportSessions } from "../../../src/store/sessions/export.ts";
import { importSessions } from "../../../src/store/sessions/import.ts";
import { sweepSessions } from "../../../src/store/sessions/sweep.ts";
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
    const app = deployment({ vars: { PREAMBLE_SESSION_RETENTION_DAYS: "30" } });
    const { id: agentId } = await app.client.agents.create({ name: "Support" });
    const { sessionId } = await secretChat(app, { agentId });
    app.advance(29 * DAY);
    await app.settle();
    expect(secretsIn(app.inKv())).toEqual(SECRETS);
    await remove(app, sessionId, agentId);
    await app.settle();
    expect([secretsIn(app.inD1()), app.kv.entries()]).toEqual([[], []]);
    expect(app.inD1()).not.toContain("Goodbye.");
  });

  test("keeps sessions for good by default", async () => {
    const { app, sessionId, transcript } = await secretChat();
    app.advance(4000 * DAY);
    await app.settle();
    expect(await app.texts(sessionId)).toEqual(transcript);
  });

  test("stays within its share of an invocation's limits under a backlog", async () => {
    const { app } = await secretChat();
    app.DB.sqlite.exec(`
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
      INSERT INTO bodies SELECT 'b' || i, 1, 9, '', 2, 0 FROM n;
      INSERT INTO body_parts SELECT id, 0, '{}' FROM bodies WHERE seq = 9;
      INSERT INTO tombstones SELECT 'gone' || id, 0 FROM bodies`);
    const stores = invocation({ DB: app.DB, KV: app.kv.location() });
    await sweepSessions(stores, { sessionRetentionDays: 1 }, app.now());
    expect(stores.used).toEqual({ d1: 12, kv: 500 });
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
    const metadata = offset + "🙂".repeat(600_000);
    const { sessionId } = await app.say({ message: { ...user("m"), metadata } });
    const isWhole = async () =>
      (await app.isolate().client.sessions.transcript(sessionId))[0].metadata === metadata;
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
    JSON.parse(JSON.stringify(data)).map((record) =>
      SessionRecord.parse(record.agentId ? { ...record, agentId: agent.id } : record),
    ),
  );
  await expect(importSessions(to, files[1])).rejects.toMatchObject({ code: "import_conflict" });
  const written = [];
  for (const records of [...files, ...files]) written.push(await importSessions(to, records));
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
