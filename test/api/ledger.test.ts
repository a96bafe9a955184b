import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { RunWithText } from "../../src/contract/runs.ts";
import { UsageReport } from "../../src/contract/usage.ts";
import { DAY, entries, insert, memoryKV, NOON } from "../store/ledger/fixtures.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";

let app, client;

beforeEach(async () => {
  vi.useFakeTimers({ now: NOON, toFake: ["Date"] });
  app = startIsolate({ DB: memoryD1(), KV: memoryKV() });
  client = app.client;
  await client.prompts.create({ name: "greet", template: "Greet {{name}}." });
});

afterEach(() => {
  vi.useRealTimers();
});

const greet = (caller = client, rest = {}) =>
  caller.generate({ promptId: "greet", variables: { name: "Ann" }, ...rest });

describe("runs", () => {
  test("a caller reads its own run straight away, with the figures of its result", async () => {
    await greet();
    const { id, usage, costUsd, promptRef, prefixSignature, cache } = await greet(client, {
      metadata: { a: 1 },
    });
    const run = RunWithText.strict().parse(await client.runs.get(id));
    expect(run).toMatchObject({ usage, costUsd, promptRef, prefixSignature, cache, metadata: { a: 1 } });
    expect(run).toMatchObject({ status: "succeeded", promptVersion: 1, variables: ["name"], text: null });
  });

  test("text is kept from when the account asks for it", async () => {
    await client.accounts.updateOwn({ keepText: true });
    const { id, text } = await greet();
    expect((await client.runs.get(id)).text).toEqual({ input: "Greet Ann.", output: text, truncated: false });
    expect(JSON.stringify(await client.runs.list())).not.toContain("Greet Ann.");
  });

  test("a prompt is found by name, and by id after it is deleted", async () => {
    const { id } = await greet();
    await client.generate({ prompt: "No prompt." });
    const { data } = await client.runs.list({ promptId: "greet", agentId: "default" });
    expect(data).toMatchObject([{ id }]);
    await client.prompts.delete(data[0].promptId);
    expect((await client.runs.list({ promptId: data[0].promptId })).data).toMatchObject([{ id }]);
    await expect(client.usage.get({ promptId: "greet" })).rejects.toMatchObject({ code: "not_found" });
  });

  test("a cursor works with its own filters only", async () => {
    const ids = [];
    for (let i = 0; i < 5; i++) ids.unshift((await greet()).id);
    const list = client.runs.list({ status: "succeeded", limit: 2 });
    expect((await Array.fromAsync(list)).map((run) => run.id)).toEqual(ids);
    const elsewhere = client.runs.list({ status: "failed", cursor: (await list).nextCursor });
    await expect(elsewhere).rejects.toMatchObject({ code: "invalid_cursor" });
  });
});

describe("usage", () => {
  test("has the base API's fields, null where they do not apply", async () => {
    const { usage } = await greet();
    const { buckets, totals } = UsageReport.parse((await app.call("GET", "/v1/agents/default/usage")).body);
    const figures = { requestCount: 1, inputTokens: usage.inputTokens, outputTokens: usage.outputTokens };
    const unused = { agentId: null, sessionId: null, userId: null, provider: null, model: null };
    expect(totals).toMatchObject(figures);
    expect(buckets).toMatchObject([{ day: "2027-03-10", ...figures, ...unused }]);
  });

  test("covers the last 30 days by default, today included", async () => {
    const accountId = (await client.accounts.own()).id;
    await insert(
      app.env.DB,
      entries(40, (i) => ({ accountId, startedAt: NOON - i * DAY })),
    );
    expect(await client.usage.get()).toMatchObject({ from: "2027-02-09", totals: { requestCount: 30 } });
    expect((await client.usage.get({ from: "2027-02-01", to: "2027-03-04" })).buckets).toHaveLength(32);
  });

  test("sets a prompt's versions side by side", async () => {
    await greet();
    const { id, ref } = await client.prompts.update((await client.prompts.list()).data[0].id, {
      template: "Wave at {{name}}.",
    });
    await Promise.all([greet(), greet()]);
    expect((await client.usage.get({ promptId: id, groupBy: "promptVersion" })).buckets).toMatchObject([
      { promptName: "greet", promptVersion: 1, requestCount: 1 },
      { promptName: "greet", promptVersion: 2, requestCount: 2, promptRef: ref },
    ]);
  });
});

describe("access", () => {
  test("a user sees only their own runs and usage, and no alarms", async () => {
    const ann = client.forUser("ann");
    const [own, others] = [await greet(ann), await greet(client.forUser("bob")), await greet()];
    expect((await ann.runs.list()).data).toMatchObject([{ id: own.id }]);
    await expect(ann.runs.get(others.id)).rejects.toMatchObject({ status: 404 });
    expect((await ann.usage.get({ groupBy: "user" })).buckets).toMatchObject([{ userId: "ann" }]);
    const headers = { "X-BA-User-Id": "ann" };
    const { body } = await app.call("GET", "/v1/agents/default/usage", undefined, { headers });
    expect(body.totals.requestCount).toBe(1);
    for (const path of ["/v1/runs?userId=bob", "/v1/usage?userId=", "/v1/alarms"]) {
      expect((await app.call("GET", path, undefined, { headers })).status).toBe(403);
    }
  });

  test("another account sees nothing, even by id", async () => {
    const { id } = await greet();
    const { agentId, promptId } = await client.runs.get(id);
    const { key, client: stranger } = await app.newAccount();
    await expect(stranger.runs.get(id)).rejects.toMatchObject({ status: 404 });
    expect((await stranger.runs.list({ promptId })).data).toEqual([]);
    expect((await stranger.usage.get({ agentId })).totals.requestCount).toBe(0);
    expect((await app.call("GET", `/v1/agents/${agentId}/usage`, undefined, { key })).status).toBe(404);
  });

  test("every route needs the read scope", async () => {
    const { key } = await app.newAccount(["run", "write"]);
    for (const path of ["runs", "runs/turn_0000000000000000", "usage", "agents/default/usage", "alarms"]) {
      expect((await app.call("GET", `/v1/${path}`, undefined, { key })).body.error.code).toBe(
        "insufficient_scope",
      );
    }
  });
});

test.each([
  ["usage?from=2027-01-01", "/to"],
  ["usage?from=2027-01-01&to=2027-02-02", "/to"],
  ["usage?from=2027-01-02&to=2027-01-01", "/to"],
  ["usage?from=2027-02-30&to=2027-03-01", "/from"],
  ["usage?groupBy=week", "/groupBy"],
  ["usage?limit=201", "/limit"],
  ["usage?promptVersion=2", "/promptVersion"],
  ["usage?sessionId=*", "/sessionId"],
  ["usage?group=day", "/group"],
  ["runs?from=2027-01-02T10:00:00", "/from"],
  ["runs?from=2027-01-02&to=2027-01-01", "/to"],
  ["runs?cacheCause=cold", "/cacheCause"],
  ["runs/7", "/runId"],
  ["alarms?status=closed", "/status"],
])("/v1/%s is refused, naming %s", async (path, param) => {
  expect((await app.call("GET", `/v1/${path}`)).body.error).toMatchObject({
    code: "validation_failed",
    param,
  });
});
