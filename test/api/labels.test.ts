import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { Preamble } from "../../src/client/index.ts";
import { memoryKV } from "../store/ledger/fixtures.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";

let DB;
let here;
let client;
let labels;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date"] });
  DB = memoryD1({ now: () => Date.now() });
  here = startIsolate({ DB, KV: memoryKV() });
  ({ client } = here);
  ({ labels } = client);
});
afterEach(() => vi.useRealTimers());

const wait = (ms) => vi.setSystemTime(Date.now() + ms);
const failure = (promise) => promise.then(() => ({ code: "no error" })).catch((error) => error);
const codeOf = async (promise) => (await failure(promise)).code;
const kinds = (breaks) => breaks.map(({ kind, name, version }) => [kind, name, version]);
const breaksOf = async (promise) => kinds((await failure(promise)).details.breaks);
const fields = (...names) => ({
  template: "Read.",
  output: {
    type: "object",
    schema: {
      type: "object",
      properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
    },
  },
});

/** Stores "note" with a version for each template or definition, and returns its id. */
async function note(...versions) {
  const [first, ...others] = versions.map((each) => (typeof each === "string" ? { template: each } : each));
  const { id } = await client.prompts.create({ name: "note", ...first });
  for (const definition of others) await client.prompts.versions.create(id, definition);
  return id;
}

const call = (variables, promptId = "note") => client.generate({ promptId, variables });
async function served(body = {}, by = client) {
  return Number(/@v(\d+)\+/.exec((await by.preview({ promptId: "note", ...body })).promptRef)[1]);
}

describe("a label", () => {
  it("holds the bare name and the id, which otherwise follow the newest version", async () => {
    const id = await note("One", "Two", "Three");
    expect(await served()).toBe(3);
    await labels.set(id, "production", { version: 1 });
    await labels.set(id, "staging", { version: 2 });
    expect([
      await served(),
      await served({ promptId: id }),
      await served({ promptId: "note@staging" }),
    ]).toEqual([1, 1, 2]);
    expect((await labels.list(id)).data.map(({ name }) => name)).toEqual(["production", "staging"]);
  });

  it("reaches the client that moved it at once, and a second isolate within 5 seconds", async () => {
    const there = startIsolate({ DB, KV: memoryKV() });
    const id = await note("One", "Two", "Three");
    await labels.set(id, "production", { version: 1 });
    const route = (url, init) => {
      const { pathname } = new URL(url);
      return (pathname.endsWith("/preview") ? there : here).send(init.method, pathname, undefined, {
        ...init,
        key: null,
      });
    };
    // This client's writes land here, and its calls there.
    const mover = new Preamble({ apiKey: ADMIN_KEY, baseUrl: "http://preamble.test", fetch: route });
    expect(await served({}, there.client)).toBe(1);

    await mover.labels.set(id, "production", { version: 2 });
    expect(await served({}, there.client)).toBe(1);
    wait(5000);
    expect(await served({}, there.client)).toBe(2);

    await mover.labels.set(id, "production", { version: 3 });
    expect(await served({}, mover)).toBe(3);
  });

  it("answers 404 once it is removed, never the cached version", async () => {
    const there = startIsolate({ DB, KV: memoryKV() });
    const id = await note("One");
    await labels.set(id, "staging", { version: 1 });
    for (const by of [client, there.client]) await served({ promptId: "note@staging" }, by);
    await labels.delete(id, "staging");
    expect(await codeOf(served({ promptId: "note@staging" }))).toBe("not_found");
    wait(5000);
    expect(await codeOf(served({ promptId: "note@staging" }, there.client))).toBe("not_found");
  });

  it("goes with its prompt, and a prompt made again serves the new text under new numbers", async () => {
    const id = await note("Old text");
    await labels.set(id, "production", { version: 1 });
    for (const promptId of ["note", "note@v1", "note@production"]) await served({ promptId });
    await client.prompts.delete(id);
    await note("New text");
    const { request, promptRef } = await client.preview({ promptId: "note" });
    expect([request.messages[0].content[0].text, promptRef.split("+")[0]]).toEqual(["New text", "note@v2"]);
    for (const promptId of ["note@v1", "note@production"])
      expect(await codeOf(served({ promptId }))).toBe("not_found");
  });

  it("moves only from where the caller thinks it is", async () => {
    const id = await note("One", "Two", "Three");
    const first = await labels.set(id, "production", { version: 1, expectedVersion: null });
    expect(await codeOf(labels.set(id, "production", { version: 2, expectedVersion: null }))).toBe(
      "label_conflict",
    );
    await labels.set(id, "production", { version: 2 }, { ifMatch: `W/${first.etag}` });
    const stale = { ifMatch: first.etag };
    expect(await codeOf(labels.set(id, "production", { version: 3 }, stale))).toBe("precondition_failed");
    expect(await codeOf(labels.rollback(id, "production", { expectedVersion: 1 }))).toBe("label_conflict");
    expect(await codeOf(labels.delete(id, "production", {}, stale))).toBe("precondition_failed");
    await labels.delete(id, "production", { expectedVersion: 2 });
    await labels.set(id, "production", { version: 1 });
    expect(await codeOf(labels.set(id, "production", { version: 3 }, stale))).toBe("precondition_failed");
  });

  it("lets exactly one of ten simultaneous moves through", async () => {
    const id = await note(...Array.from({ length: 11 }, (_, n) => `Text ${n}`));
    await labels.set(id, "production", { version: 1 });
    const codes = await Promise.all(
      Array.from({ length: 10 }, (_, n) =>
        codeOf(labels.set(id, "production", { version: n + 2, expectedVersion: 1 })),
      ),
    );
    expect(codes.toSorted()).toEqual([...Array(9).fill("label_conflict"), "no error"]);
    expect(await labels.get(id, "production")).toMatchObject({
      version: codes.indexOf("no error") + 2,
      earlier: [1],
    });
  });

  it("rolls back through its earlier positions, ending a canary first", async () => {
    const id = await note("One", "Two", "Three", "Four");
    for (const version of [2, 1, 3]) await labels.set(id, "production", { version });
    await labels.set(id, "production", { canary: { version: 4, percent: 10 } });
    const stops = [];
    for (let n = 0; n < 3; n++) stops.push(await labels.rollback(id, "production"));
    expect(stops.map(({ version, canary }) => [version, canary])).toEqual([
      [3, null],
      [1, null],
      [2, null],
    ]);
    expect((await here.call("POST", `/v1/prompts/${id}/labels/production/rollback`)).body.error.code).toBe(
      "label_conflict",
    );
  });

  it("writes nothing for a dry run or a move to where it is", async () => {
    const id = await note("One", "Two");
    const { etag } = await labels.set(id, "production", { version: 1 });
    expect(await labels.set(id, "production", { version: 1 })).toMatchObject({ changed: false, etag });
    expect(await labels.set(id, "production", { version: 2, dryRun: true })).toMatchObject({ version: 2 });
    expect([await served(), (await client.audit.list({ action: "label" })).data.length]).toEqual([1, 1]);
  });

  it.each([
    ["v2", { version: 1 }, "validation_failed"],
    ["staging", { version: 9 }, "not_found"],
    ["staging", { version: 9, force: true }, "not_found"],
    ["staging", {}, "validation_failed"],
    ["staging", { canary: { version: 2, percent: 10 } }, "validation_failed"],
    ["staging", { version: 1, canary: { version: 1, percent: 10 } }, "validation_failed"],
    ["staging", { version: 1, canary: { version: 2, percent: 100 } }, "validation_failed"],
    ["staging", { version: 1, canary: { version: 9, percent: 10 } }, "not_found"],
  ])("refuses %s with %j", async (label, body, code) => {
    const id = await note("One", "Two");
    expect(await codeOf(labels.set(id, label, body))).toBe(code);
    expect((await labels.list(id)).data).toEqual([]);
  });

  it("is limited to 50 for a prompt", async () => {
    const id = await note("One", "Two");
    for (let n = 0; n < 50; n++) await labels.set(id, `pr-${n}`, { version: 1 });
    expect((await failure(labels.set(id, "extra", { version: 1 }))).message).toContain("50 labels");
    expect((await labels.set(id, "pr-0", { version: 2 })).version).toBe(2);
  });

  it("is moved only by a key with the write scope, of its account, that may change the prompt", async () => {
    const id = await note("One");
    const reader = here.clientFor((await client.keys.create({ name: "Reader", scopes: ["read"] })).key);
    const callers = [reader, (await here.newAccount()).client, client.forUser("ada")];
    const codes = callers.map((caller) => codeOf(caller.labels.set(id, "production", { version: 1 })));
    expect(await Promise.all(codes)).toEqual(["insufficient_scope", "not_found", "forbidden"]);
    const own = await client.forUser("ada").prompts.create({ name: "diary", template: "Hi" });
    await client.forUser("ada").labels.set(own.id, "production", { version: 1 });
    expect(await codeOf(client.forUser("bob").labels.get(own.id, "production"))).toBe("not_found");
    expect(await codeOf(client.forUser("bob").labels.list(own.id))).toBe("not_found");
  });
});

describe("a canary", () => {
  const users = Array.from({ length: 400 }, (_, n) => `user-${n}`);
  async function onCanary() {
    const sides = await Promise.all(users.map((userId) => served({ userId })));
    return users.filter((_, n) => sides[n] === 2);
  }

  it("takes its share of users, keeps them, and only gains more as it grows", async () => {
    const id = await note("One", "Two");
    await labels.set(id, "production", { version: 1, canary: { version: 2, percent: 10 } });
    const few = await onCanary();
    // Ids are random. The bounds are five standard deviations of the binomial.
    expect(Math.abs(few.length - 40)).toBeLessThan(30);
    expect(await onCanary()).toEqual(few);
    await labels.set(id, "production", { canary: { version: 2, percent: 50 } });
    const many = await onCanary();
    expect(Math.abs(many.length - 200)).toBeLessThan(50);
    expect(many).toEqual(expect.arrayContaining(few));
  });

  it("keeps a session on one side", async () => {
    const id = await note("One", "Two");
    await labels.set(id, "production", { version: 1, canary: { version: 2, percent: 50 } });
    let sessionId;
    const refs = new Set();
    for (let turn = 0; turn < 12; turn++) {
      const answer = await client.chat({ sessionId, promptId: "note" });
      refs.add((await answer.result).promptRef);
      ({ sessionId } = answer);
    }
    expect(refs.size).toBe(1);
  });

  it("shows both sides in usage", async () => {
    const id = await note("One", "Two");
    await labels.set(id, "production", { version: 1, canary: { version: 2, percent: 50 } });
    const results = await Promise.all(
      users.slice(0, 40).map((userId) => client.generate({ promptId: "note", userId })),
    );
    const second = results.filter(({ promptRef }) => promptRef.includes("@v2")).length;
    const { buckets } = await client.usage.get({ promptId: id, groupBy: "promptVersion" });
    const counts = Object.fromEntries(buckets.map((bucket) => [bucket.promptVersion, bucket.requestCount]));
    expect(counts).toEqual({ 1: 40 - second, 2: second });
  });
});

describe("a move that would break recent callers", () => {
  it("is reported before a rollback to a version that lacks a variable they now send", async () => {
    const id = await note("{{topic}}", "{{topic}} {{tone}}");
    for (const version of [1, 2]) await labels.set(id, "production", { version });
    await call({ topic: "a", tone: "b" });
    const refusal = await failure(labels.rollback(id, "production"));
    expect(refusal).toMatchObject({ code: "label_move_unsafe", status: 409 });
    expect(kinds(refusal.details.breaks)).toEqual([["variable_unknown", "tone", 1]]);
    expect((await labels.get(id, "production")).version).toBe(2);

    await labels.rollback(id, "production", { ignoreVariables: ["tone"] });
    expect((await call({ topic: "a", tone: "b" })).promptRef).toContain("@v1+");
    expect(await breaksOf(labels.set(id, "production", { ignoreVariables: [] }))).toEqual([
      ["variable_unknown", "tone", 1],
    ]);
  });

  it.each([
    ["a new variable", "Hi", "{{tone}}", [["variable_missing", "tone", 2]]],
    ["a lost field", fields("total", "due"), fields("total", "paid"), [["field_removed", "due", 2]]],
    ["an object turned to text", fields("total"), "Read.", [["field_removed", "total", 2]]],
    ["text turned to an object", "Read.", fields("total"), [["output_changed", null, 2]]],
    ["a lost template", "Hi", { system: "Be brief." }, [["question_changed", null, 2]]],
    ["an added field", fields("total"), fields("total", "due"), []],
    ["an optional variable", "Hi", { syntax: "jinja", template: 'Hi {{ tone | default("x") }}' }, []],
  ])("weighs %s, as a move and as a canary", async (_, first, second, expected) => {
    const id = await note(first, second);
    await labels.set(id, "production", { version: 1 });
    await call();
    for (const move of [{ version: 2 }, { canary: { version: 2, percent: 1 } }]) {
      expect(kinds((await labels.set(id, "production", { ...move, dryRun: true })).breaks)).toEqual(expected);
      expect(await codeOf(labels.set(id, "production", move))).toBe(
        expected.length ? "label_move_unsafe" : "no error",
      );
      await labels.set(id, "production", { version: 1, force: true });
    }
  });

  it("counts callers of the bare name against the first production label, and never pinned ones", async () => {
    const id = await note("{{old}}", "{{new}}");
    await call({ old: "a" }, "note@v1");
    expect((await labels.set(id, "production", { version: 2, dryRun: true })).breaks).toEqual([]);
    await call({ new: "a" });
    expect(await codeOf(labels.set(id, "production", { version: 1 }))).toBe("label_move_unsafe");
    expect(await codeOf(labels.set(id, "staging", { version: 1 }))).toBe("no error");
  });

  it("goes through when forced, and the callers left behind do not block the next move", async () => {
    const id = await note("{{old}}", "{{new}}", "{{new}}!");
    await labels.set(id, "production", { version: 1 });
    await call({ old: "a" });
    expect((await labels.set(id, "production", { version: 2, force: true })).breaks).toHaveLength(2);
    await call({ new: "a" });
    expect((await labels.set(id, "production", { version: 3 })).breaks).toEqual([]);
  });

  it("does not stand in the way of ending a canary, but of making a forced one whole", async () => {
    const id = await note(fields("total"), fields("sum"));
    await labels.set(id, "production", { version: 1 });
    await call();
    await labels.set(id, "production", { canary: { version: 2, percent: 99.999 }, force: true });
    await call();
    expect(await breaksOf(labels.set(id, "production", { version: 2 }))).toEqual([
      ["field_removed", "total", 2],
    ]);
    expect(await labels.rollback(id, "production")).toMatchObject({ version: 1, canary: null, breaks: [] });
  });

  it("is not seen in a caller's own schema, or in calls over 30 days old", async () => {
    const id = await note("{{a}}", "{{a}}!", "{{b}}");
    await labels.set(id, "production", { version: 1 });
    await client.generate({ promptId: "note", variables: { a: "x" }, output: fields("mine").output });
    expect(await codeOf(labels.set(id, "production", { version: 2 }))).toBe("no error");
    wait(31 * 86_400_000);
    expect(await codeOf(labels.set(id, "production", { version: 3 }))).toBe("no error");
  });

  it("includes removing a label that is in use", async () => {
    const id = await note("Hi", "{{tone}}");
    await labels.set(id, "production", { version: 1 });
    await call();
    expect(await breaksOf(labels.delete(id, "production"))).toEqual([
      ["label_removed", null, null],
      ["variable_missing", "tone", 2],
    ]);
    await labels.delete(id, "production", { force: true });
    expect(await served({ variables: { tone: "x" } })).toBe(2);
  });
});

describe("ten simultaneous saves", () => {
  it.each([
    ["edits", (id, n) => client.prompts.update(id, { template: `Text ${n}` })],
    ["versions", (id, n) => client.prompts.versions.create(id, { template: `Text ${n}` })],
    [
      "versions of one number",
      (id, n) => client.prompts.versions.create(id, { template: `Text ${n}`, version: 2 }),
    ],
  ])("of %s give distinct versions or a clean 409", async (_, save) => {
    const id = await note("First");
    const results = await Promise.all(
      Array.from({ length: 10 }, (_, n) => save(id, n).catch((error) => error)),
    );
    const saved = results.filter((result) => result.status !== 409).map(({ ref }) => ref);
    const { data } = await client.prompts.versions.list(id);
    expect(saved.length).toBeGreaterThan(0);
    expect(
      data
        .slice(0, -1)
        .map(({ ref }) => ref)
        .sort(),
    ).toEqual(saved.sort());
  });
});

describe("the audit log", () => {
  it("says which key changed what, and outlives the prompt without its text", async () => {
    const { key, id: keyId } = await client.keys.create({ name: "CI", scopes: ["read", "write"] });
    const ci = here.clientFor(key);
    const id = await note("Secret one", "Secret two");
    await ci.labels.set(id, "production", { version: 1, canary: { version: 2, percent: 5 } });
    await ci.labels.delete(id, "production");
    await client.prompts.delete(id);
    const { data } = await client.audit.list({ name: "note" });
    expect(data.slice(0, 3).map(({ keyName, action, summary }) => [keyName, action, summary])).toEqual([
      ["Admin key", "prompt.delete", "note"],
      ["CI", "label.remove", "note@production: v1 with v2 at 5% -> not set"],
      ["CI", "label.move", "note@production: not set -> v1 with v2 at 5%"],
    ]);
    expect(JSON.stringify(data)).not.toContain("Secret");
    const paged = await Array.fromAsync(client.audit.list({ keyId, subjectId: id, limit: 1 }));
    expect(paged).toEqual(data.slice(1, 3));
  });

  it("shows an account only its own changes, and a user only theirs", async () => {
    await note("One");
    await client.forUser("ada").prompts.create({ name: "diary", template: "Hi" });
    const actions = async (by) => (await by.audit.list()).data.map(({ action, userId }) => [action, userId]);
    expect(await actions(client.forUser("ada"))).toEqual([["prompt.create", "ada"]]);
    expect(await actions((await here.newAccount()).client)).toEqual([
      ["key.create", null],
      ["account.create", null],
    ]);
  });
});
