import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";

const HI = { prompt: "Hi" };
const codeOf = (promise) => promise.then(() => "no error").catch((error) => error.code);

let DB;
let here;
let there;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date"] });
  DB = memoryD1({ now: () => Date.now() });
  here = startIsolate({ DB });
  there = startIsolate({ DB });
});
afterEach(() => vi.useRealTimers());

const wait = (ms) => vi.setSystemTime(Date.now() + ms);

/** The round trips that a call makes before it reaches the provider. */
async function storageWaits(isolate, key, body) {
  const before = DB.calls;
  let waits;
  isolate.simulator.script(() => {
    waits = DB.calls - before;
  });
  await isolate.clientFor(key).generate(body);
  await isolate.ledger.flush(isolate.env);
  wait(500);
  await isolate.idle();
  return waits;
}

describe("freshness", () => {
  it("waits for one batch when cold, for nothing when warm, and for one again after 5 seconds", async () => {
    const { client, key } = await here.newAccount();
    await client.prompts.create({ name: "style", system: "Be brief." });
    await client.prompts.create({ name: "greet", includes: ["style"], template: "Hi {{name}}" });
    const body = { promptId: "greet", variables: { name: "A" } };
    expect(await storageWaits(there, key, body)).toBe(1);
    expect(await storageWaits(there, key, body)).toBe(0);
    wait(4000);
    expect(await storageWaits(there, key, body)).toBe(1);
    expect(await storageWaits(there, key, body)).toBe(0);
  });

  it("stops a revoked key at once here, and within 5 seconds in another isolate", async () => {
    const { key, keyId } = await here.newAccount();
    for (const isolate of [here, there]) await isolate.clientFor(key).preview(HI);
    await here.client.keys.revoke(keyId);
    expect(await codeOf(here.clientFor(key).preview(HI))).toBe("unauthorized");
    wait(5000);
    expect(await codeOf(there.clientFor(key).preview(HI))).toBe("unauthorized");
  });

  it("shows a write at once to the client that made it, in any isolate", async () => {
    const { id } = await here.client.prompts.create({ name: "a", template: "old" });
    const textThere = async (headers) =>
      (await there.call("POST", "/v1/agents/default/preview", { promptId: "a" }, { headers })).body.request
        .messages[0].content[0].text;
    await textThere();
    const { headers } = await here.call("PATCH", `/v1/prompts/${id}`, { template: "new" });
    expect(await textThere()).toBe("old");
    expect(await textThere({ "preamble-revision": headers.get("preamble-revision") })).toBe("new");
  });

  it("never caches that a prompt was not found", async () => {
    expect(await codeOf(there.client.preview({ promptId: "late" }))).toBe("not_found");
    await here.client.prompts.create({ name: "late", template: "x" });
    expect(await codeOf(there.client.preview({ promptId: "late" }))).toBe("no error");
  });

  it("does not let a slow read bring back what a newer write replaced", async () => {
    const { key, keyId } = await here.newAccount();
    const { batch } = DB;
    const hasRead = Promise.withResolvers();
    const mayReturn = Promise.withResolvers();
    DB.batch = async (statements) => {
      DB.batch = batch;
      const results = await batch(statements);
      hasRead.resolve();
      await mayReturn.promise;
      return results;
    };
    const slow = there.clientFor(key).preview(HI);
    await hasRead.promise;
    await there.client.keys.revoke(keyId);
    mayReturn.resolve();
    await slow;
    expect(await codeOf(there.clientFor(key).preview(HI))).toBe("unauthorized");
  });

  it("fails closed when D1 is down and its copy is old", async () => {
    await here.client.preview(HI);
    wait(5000);
    DB.batch = () => Promise.reject(new Error("D1_ERROR: Network connection lost."));
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    expect(await codeOf(here.client.generate(HI))).toBe("service_unavailable");
    expect(here.simulator.received).toBe(0);
    expect(JSON.parse(logged.mock.calls[0][0])).toMatchObject({
      event: "request_failed",
      code: "service_unavailable",
    });
    logged.mockRestore();
  });
});

describe("keys", () => {
  async function operations() {
    const { body } = await here.call("GET", "/openapi.json");
    return Object.entries(body.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { security }]) => ({
        method: method.toUpperCase(),
        path,
        need: security[0].key[0],
      })),
    );
  }
  const attempt = (method, path, key) =>
    here.call(method, path.replaceAll(/\{\w+\}/g, "x"), method === "GET" ? undefined : {}, { key });

  it("guards every documented route, and checks the key before the input", async () => {
    here = startIsolate({ DB }, { vars: { PREAMBLE_FAILED_SIGN_INS_PER_MINUTE: "1000" } });
    const all = await operations();
    expect(all.length).toBeGreaterThan(25);
    for (const { method, path, need } of all) {
      for (const key of [null, "pre_wrong"])
        expect((await attempt(method, path, key)).status, path).toBe(401);
      if (need === "any") continue;
      const { key } = await here.newAccount(["run", "read", "write"].filter((scope) => scope !== need));
      const { error } = (await attempt(method, path, key)).body;
      expect(need === "messages" ? error.details.error_code : error.code, path).toBe(
        need === "admin" ? "forbidden" : "insufficient_scope",
      );
    }
  });

  it("lets no one in without an admin key, and never simulates without a provider key", async () => {
    const { key } = await here.newAccount();
    const locked = startIsolate({ DB }, { vars: { PREAMBLE_ADMIN_KEY: "" } });
    for (const tried of [key, "undefined", " "])
      expect((await locked.call("GET", "/v1/prompts", undefined, { key: tried })).status).toBe(401);

    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    const keyless = startIsolate({ DB }, { vars: { ANTHROPIC_API_KEY: "" } });
    const { status, body } = await keyless.call("POST", "/v1/agents/default/generation", HI);
    expect([status, body.error.code]).toEqual([503, "provider_not_configured"]);
    logged.mockRestore();
  });

  it("limits a key's requests by the minute", async () => {
    const { key } = await here.client.keys.create({ name: "slow", scopes: ["read"], requestsPerMinute: 2 });
    const get = () => here.call("GET", "/v1/prompts", undefined, { key });
    expect([(await get()).status, (await get()).status]).toEqual([200, 200]);
    wait(20_000);
    const refused = await get();
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "40"]);
    wait(40_000);
    expect((await get()).status).toBe(200);
  });

  it("stops reading D1 for an address that keeps guessing, and still serves keys that have worked", async () => {
    const { client } = await here.newAccount();
    await client.prompts.list();
    const guess = (n) => here.call("GET", "/v1/prompts", undefined, { key: `pre_guess${n}` });
    for (let n = 0; n < 60; n++) expect((await guess(n)).status).toBe(401);
    const reads = DB.calls;
    expect((await guess(60)).status).toBe(429);
    expect(DB.calls).toBe(reads);
    expect(await codeOf(client.prompts.list())).toBe("no error");
  });

  it("sends CORS headers only to origins that a setting names", async () => {
    const open = startIsolate(
      { DB },
      { vars: { PREAMBLE_CORS_ORIGINS: "https://a.example, https://App.example/" } },
    );
    const allowed = async (isolate, origin) =>
      (await isolate.send("GET", "/v1/prompts", undefined, { headers: { origin } })).headers.get(
        "access-control-allow-origin",
      );
    expect(await allowed(here, "https://app.example")).toBeNull();
    expect(await allowed(open, "https://app.example")).toBe("https://app.example");
    expect(await allowed(open, "https://other.example")).toBeNull();
  });
});

describe("isolation", () => {
  async function recordsOf(client) {
    const agent = await client.agents.create({ name: "secret agent" });
    const prompt = await client.prompts.create({ name: "secret", system: "secret text", agentId: agent.id });
    // Warms the isolate's copy, which must enforce the same boundary.
    await client.preview({ agentId: agent.id, promptId: "secret", question: "Hi" });
    await client.preview({ promptId: "secret", question: "Hi" });
    return { agent, prompt };
  }

  async function expectOutOfReach(client, { agent, prompt }) {
    const attempts = [
      () => client.agents.get(agent.id),
      () => client.agents.getVersion(agent.id, 1),
      () => client.agents.update(agent.id, { name: "x" }),
      () => client.agents.disable(agent.id),
      () => client.agents.delete(agent.id),
      () => client.prompts.get(prompt.id),
      () => client.prompts.update(prompt.id, { name: "x" }),
      () => client.prompts.delete(prompt.id),
      () => client.prompts.resolve("secret"),
      () => client.prompts.resolve("secret@v1+00000000"),
      () => client.prompts.versions.list(prompt.id),
      () => client.prompts.versions.get(prompt.id, 1),
      () => client.prompts.versions.create(prompt.id, { template: "x" }),
      () => client.prompts.create({ name: "linked", template: "x", agentId: agent.id }),
      () => client.prompts.create({ name: "thief", template: "x", includes: [prompt.id] }),
      () => client.prompts.check({ template: "x", includes: ["secret"] }),
      () => client.preview({ promptId: "secret", question: "Hi" }),
      () => client.generate({ promptId: prompt.id, question: "Hi" }),
      () => client.generate({ agentId: agent.id, ...HI }),
    ];
    for (const attempt of attempts) expect(await codeOf(attempt()), String(attempt)).toBe("not_found");
    expect(JSON.stringify([await client.prompts.list(), await client.agents.list()])).not.toContain("secret");
  }

  it("keeps one account's records from another, and from the admin key", async () => {
    const records = await recordsOf((await here.newAccount()).client);
    await expectOutOfReach((await here.newAccount()).client, records);
    await expectOutOfReach(here.client, records);
  });

  it("keeps one user's records from another", async () => {
    await expectOutOfReach(here.client.forUser("bob"), await recordsOf(here.client.forUser("ann")));
  });

  it("lets a user run the account's prompts, but not change them, act as another, or capture their calls", async () => {
    const { id } = await here.client.prompts.create({ name: "shared", template: "x" });
    const ann = here.client.forUser("ann");
    expect(await codeOf(ann.preview({ promptId: "shared" }))).toBe("no error");
    for (const attempt of [
      ann.prompts.update(id, { template: "y" }),
      ann.agents.update("default", { instructions: "y" }),
      ann.prompts.create({ name: "b", template: "x", userId: "bob" }),
      ann.prompts.list({ userId: "bob" }),
      ann.generate({ ...HI, userId: "bob" }),
      ann.keys.list(),
      ann.accounts.updateOwn({ keepText: true }),
    ].map(codeOf)) {
      expect(await attempt).toBe("forbidden");
    }
    expect(await codeOf(ann.prompts.create({ name: "shared@v1", template: "y" }))).toBe(
      "prompt_name_conflict",
    );
  });

  it("refuses an empty user id rather than treat it as the whole account", async () => {
    expect(
      (await here.call("GET", "/v1/prompts", undefined, { headers: { "x-ba-user-id": "" } })).status,
    ).toBe(400);
    expect(() => here.client.forUser(undefined)).toThrow("printable ASCII");
  });
});
