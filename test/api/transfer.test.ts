import { beforeEach, describe, expect, it } from "vitest";
import { Preamble } from "../../src/client/index.ts";
import { memoryKV } from "../store/ledger/fixtures.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";

const failure = (promise) => promise.then(() => ({ code: "no error" })).catch((error) => error);
const exported = async (client) => (await Array.fromAsync(client.transfer.export())).join("");
const recordsOf = (text) =>
  text
    .trim()
    .split("\n")
    .slice(1)
    .sort()
    .map((line) => JSON.parse(line));
const promptNames = async (client) => (await client.prompts.list()).data.map(({ name }) => name);

/** A deployment that counts its D1 queries, and can be made to act before each request. */
function deployment(vars) {
  const DB = memoryD1();
  const isolate = startIsolate({ DB, KV: memoryKV() }, { vars });
  const seen = { requests: 0, mostQueries: 0, largestBody: 0, before() {} };
  const fetch = async (url, init) => {
    await seen.before(++seen.requests);
    const [calls, { pathname, search }] = [DB.calls, new URL(url)];
    const response = await isolate.send(init.method, pathname + search, init.body, { ...init, key: null });
    const bytes = Math.max(
      Buffer.byteLength(init.body ?? ""),
      (await response.clone().arrayBuffer()).byteLength,
    );
    seen.mostQueries = Math.max(seen.mostQueries, DB.calls - calls);
    seen.largestBody = Math.max(seen.largestBody, bytes);
    return response;
  };
  const watched = new Preamble({ apiKey: ADMIN_KEY, baseUrl: isolate.url, fetch });
  const headers = { "content-type": "application/x-ndjson" };
  const post = (text, query = "") => isolate.call("POST", `/v1/import${query}`, text, { headers });
  return { ...isolate, DB, seen, watched, post };
}

async function say(client, request) {
  const answer = await client.chat(request);
  await answer.result;
  return answer.sessionId;
}

async function fill(client) {
  await client.agents.update("default", { instructions: "Be brief." });
  const agent = await client.agents.create({ name: "Clerk", instructions: "File it.", userId: "ada" });
  await client.agents.update(agent.id, { instructions: "File it twice." });
  const house = await client.prompts.create({ name: "house", system: "House style.\r\nSecond line." });
  const metadata = JSON.parse('{"__proto__": {"a": 1}}');
  const note = await client.prompts.create({
    name: "note",
    template: "One\u2028{{a}}",
    includes: ["house"],
    agentId: "default",
    metadata,
  });
  for (const template of ["Two {{a}}", "Three {{a}}"]) await client.prompts.update(note.id, { template });
  await client.labels.set(note.id, "production", { version: 1 });
  await client.labels.set(note.id, "production", {
    version: 2,
    canary: { version: 3, percent: 12.5 },
    ignoreVariables: ["b"],
  });
  await client.prompts.delete(house.id);
  const draft = await client.prompts.create({ name: "draft", template: "Hi", agentId: agent.id });
  await client.prompts.update(draft.id, { name: "house" });
  const sessionId = await say(client, { message: "Hello" });
  await say(client, { sessionId, message: "Again" });
  return { agent, note, sessionId };
}

let source;
let target;
let made;
let file;

beforeEach(async () => {
  [source, target] = [deployment(), deployment()];
  made = await fill(source.client);
  file = await exported(source.client);
});

describe("an export, imported into an empty deployment", () => {
  it("gives the same ids, references, labels, agents and transcripts", async () => {
    const { created } = await target.client.transfer.import(file);
    expect(created).toBe(recordsOf(file).length - 1);
    const withoutEtag = ({ etag, ...rest }) => rest;
    const state = async ({ prompts, agents, labels, sessions }) => ({
      prompts: (await prompts.list()).data.map(withoutEtag),
      versions: await prompts.versions.list(made.note.id),
      agents: (await agents.list()).data.map(withoutEtag),
      labels: (await labels.list(made.note.id)).data.map(withoutEtag),
      transcript: await sessions.transcript(made.sessionId),
    });
    expect(await state(target.client)).toEqual(await state(source.client));
    expect(recordsOf(await exported(target.client))).toEqual(recordsOf(file));
    const request = { promptId: "note@v1", variables: { a: "x" } };
    expect((await target.client.preview(request)).request).toEqual(
      (await source.client.preview(request)).request,
    );
  });

  it("keeps former names, so an old reference never means new text", async () => {
    await target.client.transfer.import(file);
    expect((await failure(target.client.prompts.resolve("house@v1"))).code).toBe("not_found");
    expect((await target.client.prompts.create({ name: "draft", template: "Other" })).version).toBe(2);
  });

  it("can be rolled back, and talked on", async () => {
    await target.client.transfer.import(file);
    await target.client.labels.rollback(made.note.id, "production");
    expect((await target.client.labels.rollback(made.note.id, "production")).version).toBe(1);
    await say(target.client, { sessionId: made.sessionId, message: "More" });
    expect(await target.client.sessions.transcript(made.sessionId)).toHaveLength(6);
  });

  it("maps the default agent, and shares nothing with its source in one deployment", async () => {
    const { client } = await source.newAccount();
    const { id } = await client.agents.get("default");
    await client.transfer.import(file);
    expect(await client.agents.get("default")).toMatchObject({ id, instructions: "Be brief.", version: 2 });
    expect((await client.prompts.get(made.note.id)).agentId).toBe(id);
    expect(await client.sessions.transcript(made.sessionId)).toHaveLength(4);

    await source.client.generate({ promptId: "note", variables: { a: "x" } });
    await client.labels.delete(made.note.id, "production");
    await client.sessions.delete(made.sessionId);
    expect(await source.client.sessions.transcript(made.sessionId)).toHaveLength(4);
  });
});

describe("an import", () => {
  it("changes nothing the second time", async () => {
    const { created } = await target.client.transfer.import(file);
    const log = await target.client.audit.list();
    expect(await target.client.transfer.import(file)).toEqual({
      created: 0,
      unchanged: created,
      skipped: [],
    });
    expect(await target.client.audit.list()).toEqual(log);
  });

  it("resumes after storage fails at any query", async () => {
    for (let failAt = 1, failed = true; failed; failAt++) {
      const { DB, client } = deployment();
      const { batch } = DB;
      let queries = 0;
      DB.batch = (all) =>
        ++queries === failAt ? Promise.reject(new Error("D1_ERROR: Network connection lost.")) : batch(all);
      failed = (await failure(client.transfer.import(file))).code !== "no error";
      DB.batch = batch;
      await client.transfer.import(file);
      expect(recordsOf(await exported(client))).toEqual(recordsOf(file));
    }
  });

  it("refuses a file cut at any line or within one, and writes nothing", async () => {
    const ends = [...file.matchAll(/\n/g)].map(({ index }) => index + 1).slice(0, -1);
    for (const end of [0, ...ends, ...ends.map((at) => at + 9)]) {
      expect((await failure(target.client.transfer.import(file.slice(0, end)))).code).toBe(
        "validation_failed",
      );
      expect((await target.post(file.slice(0, end))).status).toBe(400);
    }
    expect((await target.client.audit.list()).data).toEqual([]);
  });

  it.each([
    ["a lost line", (text) => text.replace(/\{"type":"label".*\n/, ""), /counts others/],
    ["a later format", (text) => text.replace('"format":2', '"format":3'), /^Line 1: .*format 1 and 2/],
    [
      "a line that would fill the memory",
      (text) => `${text.split("\n")[0]}\n[${"{},".repeat(600_000)}{}]`,
      /JSON values/,
    ],
    ["two exports", (text) => text + text, /after its end/],
    ["edited text", (text) => text.replace("Two {{a}}", "Two {{a}}!"), /^Line 7: \/hash/],
    ["edited included text", (text) => text.replace("House style.", "Other style."), /^Line 6: \/hash/],
    ["an unknown field", (text) => text.replace('"type":"label"', '"type":"label","x":1'), /^Line 9: .*"x"/],
    ["a bad label", (text) => text.replace('"name":"production"', '"name":"v2"'), /^Line 9: \/name/],
    [
      "blank lines before a fault",
      (text) => text.replaceAll("\n", "\n\n").replace("12.5", "125"),
      /^Line 17: /,
    ],
  ])("refuses %s, and writes nothing", async (_, damage, message) => {
    expect((await failure(target.client.transfer.import(damage(file)))).message).toMatch(message);
    expect((await target.client.audit.list()).data).toEqual([]);
  });

  it("takes a whole file in one request, with a byte-order mark and CRLF line ends", async () => {
    const { status, body } = await target.post(`\uFEFF${file.replaceAll("\n", "\r\n")}`);
    expect([status, body.nextLine, await promptNames(target.client)]).toEqual([200, null, ["house", "note"]]);
  });

  it.each([
    [
      "a name that is taken",
      (client) => client.prompts.create({ name: "note", template: "Mine" }),
      /name of another/,
    ],
    [
      "an edited default agent",
      (client) => client.agents.update("default", { instructions: "Mine" }),
      /other settings/,
    ],
    [
      "a name that had other text",
      async ({ prompts }) => prompts.delete((await prompts.create({ name: "note", template: "Mine" })).id),
      /meant other text/,
    ],
  ])("stops at %s, and overwrites nothing", async (_, prepare, message) => {
    await prepare(target.client);
    const mine = recordsOf(await exported(target.client)).filter((record) =>
      JSON.stringify(record).includes("Mine"),
    );
    const error = await failure(target.client.transfer.import(file));
    expect([error.code, error.message]).toEqual(["import_conflict", expect.stringMatching(message)]);
    expect(recordsOf(await exported(target.client))).toEqual(expect.arrayContaining(mine));
  });

  it("restores a deleted prompt past a label that has moved since, and never reuses its later numbers", async () => {
    const { client } = source;
    const { promptId } = await client.prompts.resolve("house");
    await client.prompts.update(promptId, { template: "Made after the backup" });
    await client.prompts.delete(promptId);
    await client.labels.set(made.note.id, "production", { version: 3 });
    const { skipped } = await client.transfer.import(file, { skipConflicts: true });
    expect(skipped).toEqual([{ line: 9, message: expect.stringContaining("another position, at v3") }]);
    expect((await client.prompts.resolve("house")).version).toBe(2);
    expect((await client.prompts.update(promptId, { template: "Next" })).version).toBe(4);
  });

  it("never points a label at other text than it had", async () => {
    const early = deployment();
    const lines = file.split("\n");
    await early.post(lines.slice(0, 6).join("\n"), "?line=1");
    await early.client.prompts.update(made.note.id, { template: "Another second version" });
    const { skipped } = await early.client.transfer.import(file, { skipConflicts: true });
    expect(skipped.map(({ line }) => line)).toEqual([7, 9]);
    expect((await early.client.labels.list(made.note.id)).data).toEqual([]);
  });

  it("keeps to the account's limit on prompts", async () => {
    const { client } = deployment({ PREAMBLE_MAX_PROMPTS: "1" });
    expect((await failure(client.transfer.import(file))).code).toBe("prompt_limit_reached");
  });

  it("and an export are refused to a confined caller, and to a key without the scope", async () => {
    const runner = source.clientFor((await source.client.keys.create({ name: "App", scopes: ["run"] })).key);
    for (const [client, code] of [
      [source.client.forUser("ada"), "forbidden"],
      [runner, "insufficient_scope"],
    ]) {
      expect((await failure(exported(client))).code).toBe(code);
      expect((await failure(client.transfer.import(file))).code).toBe(code);
    }
  });
});

describe("a large account", () => {
  beforeEach(async () => {
    const { id } = await source.client.prompts.create({ name: "manual", system: "Start" });
    for (let n = 0; n < 12; n++)
      await source.client.prompts.update(id, { system: `${n} ${"條款 ".repeat(130_000)}` });
    await source.client.labels.set(id, "production", { version: 5 });
    const copy = source.DB.sqlite.prepare(
      `INSERT INTO agent_versions SELECT NULL, account_id, agent_id, ?, settings, 0 FROM agent_versions WHERE agent_id = ? AND version = 1`,
    );
    for (let version = 3; version <= 1200; version++) copy.run(version, made.agent.id);
    source.DB.sqlite.prepare("UPDATE agents SET version = 1200 WHERE id = ?").run(made.agent.id);
  });

  it("moves in pages that each stay within a Worker's limits", async () => {
    const large = await exported(source.watched);
    await target.watched.transfer.import(large);
    expect(recordsOf(await exported(target.client))).toEqual(recordsOf(large));
    expect(recordsOf(large).filter(({ type }) => type === "agentVersion")).toHaveLength(1200);
    for (const { seen } of [source, target]) {
      expect(seen.requests).toBeGreaterThan(3);
      expect(seen.mostQueries).toBeLessThan(50);
      expect(seen.largestBody).toBeLessThan(15 * 2 ** 20);
    }
    const { status, body } = await deployment().post(large);
    expect([status, body.nextLine]).toEqual([202, 501]);
  });

  it("gives an export that imports, although it changes between pages", async () => {
    const { client } = source;
    source.seen.before = async (n) => {
      const agent = await client.agents.create({ name: `Agent ${n}` });
      await client.agents.update("default", { instructions: `Rule ${n}` });
      await client.prompts.create({ name: `prompt ${n}`, template: "Hi", agentId: agent.id });
      const { version } = await client.prompts.update(made.note.id, { template: `${n} {{a}}` });
      await client.labels.set(made.note.id, "production", { version });
      for (const agentId of [agent.id, "default"]) await say(client, { agentId, message: "Hello" });
    };
    await target.client.transfer.import(await exported(source.watched));
    expect(await promptNames(target.client)).toEqual(await promptNames(client));
  });
});

it("an export that is cut on its way throws, and does not end early", async () => {
  const fetch = async () => new Response(file.slice(0, file.lastIndexOf("{")));
  const client = new Preamble({ apiKey: "key", baseUrl: source.url, fetch });
  expect((await failure(exported(client))).code).toBe("stream_error");
});
