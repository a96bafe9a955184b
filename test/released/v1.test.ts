import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { PromptRegistry } from "../../src/library/index.ts";
import { preamble } from "../cli/preamble.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";

const FOLDER = join(import.meta.dirname, "v1");
const read = (name) => readFileSync(join(FOLDER, name), "utf8");
const expected = JSON.parse(read("expected.json"));
const { keys, reads } = expected;
const SAVED_AT = Date.parse(expected.savedAt);
const MINUTE = 60_000;

// The clock starts when the data was saved, so no month ends and nothing expires.
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: SAVED_AT, shouldAdvanceTime: true }));
afterEach(() => void vi.useRealTimers());

/** Today's code on the release's stores, after any later migrations. */
async function upgrade() {
  const DB = memoryD1({ dump: read("d1.sql"), applied: 4 });
  const kv = lazyKv({ staleMs: 0 });
  vi.setSystemTime(SAVED_AT - MINUTE);
  for (const { name, value, ...options } of JSON.parse(read("kv.json")))
    await kv.location().put(name, value, options);
  vi.setSystemTime(SAVED_AT);
  return { ...start({ DB, KV: kv.location() }), DB, kv };
}

function start(stores) {
  const app = startIsolate(stores);
  onTestFinished(() => app.idle());
  return { ...app, owner: app.clientFor(keys.owner) };
}

/** A later release may add fields to an answer. It may not change or drop one. */
async function expectAnswers(app, recorded, { key: otherKey } = {}) {
  for (const { path, key, user, answer } of recorded) {
    const headers = user && { "x-ba-user-id": user };
    const { body } = await app.call("GET", path, undefined, { key: otherKey ?? key, headers });
    expect(body, path).toMatchObject(answer);
  }
}

/** As text, so that the order of keys counts. Cache markers are the planner's to move. */
const wire = (value) => JSON.stringify(value, (key, each) => (key === "cache_control" ? undefined : each), 1);

async function expectNextTurn(app, client, { request, sent }) {
  const before = await client.sessions.transcript(request.sessionId, { agentId: request.agentId });
  app.simulator.script("The next answer.");
  await (await client.chat(request)).result;
  const { system, tools, messages } = app.simulator.requests.at(-1);
  expect(wire({ system, tools, messages })).toBe(wire(sent));
  const after = await client.sessions.transcript(request.sessionId, { agentId: request.agentId });
  expect(after.map(({ id }) => id)).toEqual(expect.arrayContaining(before.map(({ id }) => id)));
  expect(after.at(-1).parts.at(-1)).toEqual({ type: "text", text: "The next answer." });
}

describe("the release's D1 and KV", () => {
  test("migrate to the schema that a new deployment has", async () => {
    const schemaOf = ({ sqlite }) =>
      sqlite
        .prepare("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY name")
        .all()
        .map(({ sql }) => sql.replace(/--.*/g, "").replace(/\s+/g, " "));
    expect(schemaOf((await upgrade()).DB)).toEqual(schemaOf(memoryD1()));
  });

  test.each([
    ["prompts, agents, labels and references", reads.catalog],
    ["keys, runs, usage, alarms and the audit log", reads.ledger],
    ["sessions and transcripts", reads.sessions],
    ["a confined user's records", reads.confined],
  ])("give the same %s", async (_, recorded) => {
    await expectAnswers(await upgrade(), recorded);
  });

  test("keep each user on the same side of the canary", async () => {
    const { owner } = await upgrade();
    for (const [userId, promptRef] of Object.entries(expected.canary)) {
      const call = { promptId: "summary", variables: { topic: "search" }, userId };
      expect(await owner.preview(call), userId).toMatchObject({ promptRef });
    }
  });

  test("still know a deleted name's numbering, a label's past and its callers", async () => {
    const { owner } = await upgrade();
    expect(await owner.prompts.create({ name: "retired", template: "Back." })).toMatchObject({ version: 2 });
    const { promptId } = await owner.prompts.resolve("summary");
    await expect(owner.labels.delete(promptId, "production")).rejects.toMatchObject({
      code: "label_move_unsafe",
    });
    expect(await owner.labels.rollback(promptId, "production")).toMatchObject({ version: 2, canary: null });
    expect(await owner.labels.rollback(promptId, "production")).toMatchObject({ version: 1 });
  });

  test("send a schema and tools with their properties in the same order", async () => {
    const { owner, simulator } = await upgrade();
    const { request, tools, format } = expected.revenue;
    const json = { company: "Acme", 2026: 12, 2025: 9 };
    simulator.script({ json });
    expect((await owner.generate(request)).object).toEqual(json);
    const [sent] = simulator.requests;
    expect(wire([sent.tools, sent.output_config.format])).toBe(wire([tools, format]));
  });

  test("tell the planner that a prefix was cached before", async () => {
    const { request, outcome, cause } = expected.handbook;
    const { cache } = await (await upgrade()).owner.generate(request);
    expect(cache).toMatchObject({ outcome, cause });
  });

  test("refuse the revoked key", async () => {
    const call = (await upgrade()).clientFor(keys.revoked).generate({ prompt: "Hello." });
    await expect(call).rejects.toMatchObject({ code: "unauthorized" });
  });

  test("count the limited key's earlier spend towards its limit", async () => {
    const app = await upgrade();
    // $0.010 is spent of $0.015, and this answer costs $0.004.
    app.simulator.script({ text: "Short.", outputTokens: 400 });
    await app.clientFor(keys.limited).generate({ prompt: "Hello.", maxTokens: 400 });
    await app.idle();
    const call = start(app.env).clientFor(keys.limited).generate({ prompt: "Hello.", maxTokens: 400 });
    await expect(call).rejects.toMatchObject({ code: "spend_limit_reached" });
  });

  test("have the parked row written by a sweep, and counted once", async () => {
    const app = await upgrade();
    await expect(app.owner.runs.get(expected.parkedRunId)).rejects.toMatchObject({ code: "not_found" });
    for (let sweeps = 0; sweeps < 2; sweeps++) {
      await app.sweep();
      await app.idle();
      await expectAnswers(app, reads.afterSweep);
    }
    expect(app.kv.entries().filter(([name]) => name.startsWith("ledger/parked/"))).toEqual([]);
    const call = start(app.env).clientFor(keys.limited).generate({ prompt: "Hello.", maxTokens: 1 });
    await expect(call).rejects.toMatchObject({ code: "spend_limit_reached" });
  });

  test("give the same transcripts once the sweep has moved every turn to KV", async () => {
    const app = await upgrade();
    vi.setSystemTime(SAVED_AT + 10 * MINUTE);
    await app.sweep();
    await app.idle();
    expect(app.DB.sqlite.prepare("SELECT * FROM body_parts").all()).toEqual([]);
    await expectAnswers(start(app.env), reads.sessions);
  });

  test.each(Object.entries(expected.turns))("let the session %s take another turn", async (_, turn) => {
    const app = await upgrade();
    await expectNextTurn(app, app.owner, turn);
  });

  test("answer a retry from the stored turn", async () => {
    const { owner, simulator } = await upgrade();
    expect(await (await owner.chat(expected.retry)).result).toMatchObject({ replayed: true });
    expect(simulator.received).toBe(0);
  });
});

describe("the release's export", () => {
  const text = read("export.jsonl");
  const { records } = JSON.parse(text.trim().split("\n").at(-1));

  test("imports into an empty deployment, where references resolve and sessions go on", async () => {
    const app = start({ DB: memoryD1(), KV: lazyKv({ staleMs: 0 }).location() });
    const { client, key } = await app.newAccount();
    expect(await client.transfer.import(text)).toEqual({ created: records, unchanged: 0, skipped: [] });
    const portable = [...reads.catalog, ...reads.sessions].filter(({ path }) =>
      /resolve|messages/.test(path),
    );
    await expectAnswers(app, portable, { key });
    for (const { request, sent } of [
      expected.turns.swept,
      expected.turns.partlySwept,
      expected.turns.unswept,
    ]) {
      await (await client.chat(request)).result;
      expect(wire(app.simulator.requests.at(-1).messages)).toBe(wire(sent.messages));
    }
    // This account's tag is not the one that the loop's thinking was made under, so the loop goes on as text.
    const { request, sent } = expected.turns.toolLoop;
    await (await client.chat(request)).result;
    expect(app.simulator.requests.at(-1).messages.map(({ content }) => content.at(-1).text)).toEqual([
      sent.messages[0].content.at(-1).text,
      expect.stringContaining(JSON.stringify(sent.messages[1].content.at(-1).input)),
      sent.messages[2].content[0].content,
    ]);
  });

  test("matches the account that it came from", async () => {
    const { owner } = await upgrade();
    expect(await owner.transfer.import(text)).toEqual({ created: 0, unchanged: records, skipped: [] });
  });
});

describe("the release's files", () => {
  test("give the library the references that the deployment stored", async () => {
    const registry = new PromptRegistry(join(FOLDER, "prompts"));
    const pinned = reads.catalog.filter(({ path }) => path.includes(encodeURIComponent("+")));
    expect(pinned).toHaveLength(4);
    for (const { answer } of pinned) {
      const { ref, hash } = answer;
      expect(await registry.get(ref)).toMatchObject({ ref, hash });
    }
  });

  test("pass check against their lock file", async () => {
    const { status, stdout } = await preamble(["check"], { cwd: FOLDER });
    expect(stdout).toMatch(/Versions: 4\. Errors: 0\..* Lock file: compared/);
    expect(status).toBe(0);
  });

  test("hold a report that a new run is compared with", async () => {
    const cwd = mkdtempSync(join(tmpdir(), "preamble-"));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    cpSync(FOLDER, cwd, { recursive: true });
    const { status, stdout } = await preamble(["compare", "report.json", "summary@v1"], { cwd });
    expect(stdout).toMatch(/contains +50\.0% +50\.0% /);
    expect(stdout).toContain("Comparison over 2 paired cases");
    expect(status).toBe(0);
  });
});
