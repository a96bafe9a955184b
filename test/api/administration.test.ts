import { afterEach, describe, expect, it, vi } from "vitest";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";

const start = (vars) => startIsolate({ DB: memoryD1(), KV: lazyKv().location() }, { vars });
const once = () => ({ idempotencyKey: crypto.randomUUID() });
const summaries = async (client, query) =>
  (await client.audit.list(query)).data.map(({ summary }) => summary).reverse();

afterEach(() => vi.useRealTimers());

describe("a creation with an Idempotency-Key", () => {
  const app = { name: "App", scopes: ["read"], monthlyLimitUsd: 0.1 + 0.2 };

  it("makes one key however often it is sent, and each answer has its secret", async () => {
    const { client, clientFor } = start();
    const options = once();
    const [first, ...repeats] = await Promise.all([1, 2, 3].map(() => client.keys.create(app, options)));
    expect(repeats).toEqual([first, first]);
    expect((await clientFor(first.key).accounts.own()).key.id).toBe(first.id);
    expect(await summaries(client)).toHaveLength(1);
    expect((await client.keys.create(app, once())).key).not.toBe(first.key);
    expect((await client.keys.list()).data).toHaveLength(2);
  });

  it("gives no secret for other settings, for a revoked key, or a day later", async () => {
    const { client } = start();
    const [changed, revoked, late] = [once(), once(), once()];
    const refused = { code: "message_id_conflict" };
    const { id } = await client.keys.create(app, changed);
    await expect(client.keys.create({ ...app, scopes: ["write"] }, changed)).rejects.toMatchObject({
      ...refused,
      details: { id, fields: ["scopes"] },
    });
    await client.keys.revoke((await client.keys.create(app, revoked)).id);
    await expect(client.keys.create(app, revoked)).rejects.toThrow("has been revoked");
    await client.keys.create(app, late);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 86_400_001 });
    await expect(client.keys.create(app, late)).rejects.toMatchObject(refused);
    expect((await client.keys.list()).data).toHaveLength(3);
  });

  it("has a secret that the header and the admin key do not decide, and refuses a header that is no UUID", async () => {
    const weak = { idempotencyKey: "00000000-0000-0000-0000-000000000000" };
    const [one, other] = [start().client, start().client];
    expect((await one.keys.create(app, weak)).key).not.toBe((await other.keys.create(app, weak)).key);
    await expect(one.keys.create(app, { idempotencyKey: "1" })).rejects.toThrow("Expected a random UUID");
  });

  it("makes no second key or account after the admin key has changed, and gives no secret", async () => {
    const stores = { DB: memoryD1(), KV: lazyKv().location() };
    const before = startIsolate(stores).client;
    const after = startIsolate(stores, { vars: { PREAMBLE_ADMIN_KEY: "next" } }).clientFor("next");
    const options = once();
    await before.keys.create(app, options);
    await expect(after.keys.create(app, options)).rejects.toThrow("under an earlier admin key");
    expect((await after.keys.list()).data).toHaveLength(1);
    const account = await before.accounts.create({ name: "Legal" }, options);
    expect(await after.accounts.create({ name: "Legal" }, options)).toEqual(account);
  });

  it("makes one account", async () => {
    const { client } = start();
    const options = once();
    const first = await client.accounts.create({ name: "Legal" }, options);
    expect(await client.accounts.create({ name: "Legal" }, options)).toEqual(first);
    await expect(client.accounts.create({ name: "Sales" }, options)).rejects.toThrow('created "Legal"');
    expect((await client.accounts.list()).data).toHaveLength(2);
  });
});

it("an account reads the names of its own keys, and nothing else of them", async () => {
  const server = start();
  const [own] = [await server.newAccount(["read"]), await server.newAccount()];
  expect((await own.client.keys.names()).data).toEqual([
    { id: own.keyId, name: "Test", hint: own.key.slice(-4), revokedAt: null },
  ]);
  await expect(own.client.forUser("ann").keys.names()).rejects.toMatchObject({ code: "forbidden" });
  const runner = await server.newAccount(["run"]);
  await expect(runner.client.keys.names()).rejects.toMatchObject({ code: "insufficient_scope" });
});

describe("the audit log", () => {
  it("has a key's limits, and what each edit changed from and to", async () => {
    const { client } = start();
    const { id } = await client.keys.create({ name: "App", monthlyLimitUsd: 12.5 });
    await client.keys.update(id, { name: "Billing", scopes: ["run"], monthlyLimitUsd: null });
    await client.keys.update(id, { scopes: ["run", "read"], requestsPerMinute: 60 });
    await client.keys.update(id, { requestsPerMinute: 60 });
    expect(await summaries(client)).toEqual([
      "App: scopes run, monthly limit $12.5",
      "Billing: renamed from App, monthly limit $12.5 -> none",
      "Billing: scopes run -> run,read, requests a minute none -> 60",
    ]);
  });

  it("says which way a setting went, and never a webhook's address", async () => {
    const { client } = await start().newAccount();
    await client.accounts.updateOwn({ name: "Test", keepText: true, webhookUrl: "http://127.0.0.1/secret" });
    await client.accounts.updateOwn({ webhookUrl: "http://127.0.0.1/secret-too" });
    await client.accounts.updateOwn({ name: "Legal", keepText: false, webhookUrl: null });
    expect(await summaries(client, { action: "account.update" })).toEqual([
      "Test: keeping text off -> on, webhook none -> a new address",
      "Test: webhook an address -> a new address",
      "Legal: renamed from Test, keeping text on -> off, webhook an address -> none",
    ]);
    expect(JSON.stringify(await client.audit.list())).not.toContain("secret");
  });

  it("does not give the account's name as an erased user's", async () => {
    const { client } = start();
    await client.users.delete("ann");
    expect(await summaries(client)).toEqual(["(their id is not kept)"]);
  });

  it("shows that an import brought back a deleted prompt and its agent", async () => {
    const { client } = await start().newAccount();
    const agent = await client.agents.create({ name: "Desk" });
    const { id, fingerprint } = await client.prompts.create({
      name: "reply",
      template: "Hi.",
      agentId: agent.id,
    });
    await client.labels.set(id, "production", { version: 1 });
    const file = (await Array.fromAsync(client.transfer.export())).join("");
    await client.agents.delete(agent.id);
    await client.transfer.import(file);
    const trail = async (subjectId) =>
      (await client.audit.list({ subjectId })).data.map(({ action, summary }) => `${action} ${summary}`);
    expect((await trail(id)).slice(0, 3)).toEqual([
      "label.import reply@production: not set -> v1",
      `prompt.import reply@v1+${fingerprint}`,
      "prompt.delete reply (with its agent)",
    ]);
    expect((await trail(agent.id))[0]).toBe("agent.import Desk@v1");
    expect(await summaries(client, { action: "account.import" })).toContain("Test: 1 prompt");
  });

  it("shows the admin its own work in other accounts, and not theirs", async () => {
    const server = start();
    const other = await server.newAccount();
    await other.client.prompts.create({ name: "private", template: "Go." });
    const seen = async (client, query) =>
      (await client.audit.list(query)).data.map(({ action, accountName }) => [action, accountName]);
    expect(await seen(server.client)).toEqual([
      ["key.create", "Test"],
      ["account.create", "Test"],
    ]);
    expect(await seen(server.client, { subjectId: other.keyId })).toEqual([["key.create", "Test"]]);
    const reader = await server.client.keys.create({ name: "Reader", scopes: ["read"] });
    expect((await server.clientFor(reader.key).audit.list()).data.map(({ subjectId }) => subjectId)).toEqual([
      reader.id,
    ]);
  });
});
