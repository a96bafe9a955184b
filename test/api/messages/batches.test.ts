import Anthropic from "@anthropic-ai/sdk";
import { afterEach, describe, expect, it, vi } from "vitest";
import { Simulator } from "../../../src/simulator/index.ts";
import { ADMIN_KEY } from "../../support/api.ts";
import { ask, markersIn, prose, SONNET, startRoute } from "./rig.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];
const numbered = (count, fields) =>
  Array.from({ length: count }, (_, index) => ({ custom_id: `r${index}`, params: ask(fields) }));
const later = (ms) => vi.setSystemTime(Date.now() + ms);

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function start({ answer, ...settings } = {}) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2027-01-01T10:00:00Z") });
  const app = startRoute({ simulator: new Simulator({ batchMs: 30 * MINUTE, ...settings }), answer });
  const fetch = (url, { method, body, headers }) =>
    app.send(method, String(url).slice(app.url.length), body, {
      key: null,
      headers: Object.fromEntries(new Headers(headers)),
    });
  const sdk = (apiKey = ADMIN_KEY, defaultHeaders = {}) =>
    new Anthropic({ baseURL: app.url, apiKey, fetch, defaultHeaders, maxRetries: 0 }).messages.batches;
  const rows = async (sql) => (await app.env.DB.prepare(sql).all()).results;
  return {
    ...app,
    sdk,
    rows,
    runs: () => rows("SELECT * FROM runs"),
    async passTime(ms) {
      later(ms);
      await app.sweep();
    },
    async limitedKey(monthlyLimitUsd) {
      return (await app.client.keys.create({ name: "Limited", scopes: ["messages"], monthlyLimitUsd })).key;
    },
  };
}

describe("the SDK's batch calls", () => {
  it("create, retrieve, read and delete a batch, whose runs cost half", async () => {
    const app = start();
    const batches = app.sdk(ADMIN_KEY, { "preamble-metadata": '{"job":"night"}' });
    const { id } = await batches.create({ requests: numbered(2) });
    expect(await batches.retrieve(id)).toMatchObject({ processing_status: "in_progress", results_url: null });
    await expect(batches.delete(id)).rejects.toMatchObject({ status: 400 });

    later(30 * MINUTE);
    expect((await batches.retrieve(id)).results_url).toBe(`${app.url}/v1/messages/batches/${id}/results`);
    const results = await Array.fromAsync(await batches.results(id));
    expect(results.map(({ custom_id, result }) => `${custom_id} ${result.type}`).sort()).toEqual([
      "r0 succeeded",
      "r1 succeeded",
    ]);
    await app.idle();
    const live = await app.runOf(await app.post(ask()));
    const { data } = await app.client.runs.list();
    expect(data.find(({ metadata }) => metadata.batch?.customId === "r1")).toMatchObject({
      status: "succeeded",
      model: SONNET,
      costUsd: live.costUsd / 2,
      durationMs: 30 * MINUTE,
      metadata: { job: "night", batch: { id } },
    });

    expect(await batches.delete(id)).toEqual({ id, type: "message_batch_deleted" });
    await expect(batches.retrieve(id)).rejects.toMatchObject({ status: 404 });
  });

  it("page through the list both ways, also while deleting", async () => {
    const app = start({ batchMs: 0 });
    const batches = app.sdk();
    const ids = [];
    for (let made = 0; made < 5; made++) ids.unshift((await batches.create({ requests: numbered(1) })).id);
    const newer = await batches.list({ before_id: ids[3], limit: 2 });
    expect([newer.data.map(({ id }) => id), newer.has_more]).toEqual([ids.slice(1, 3), true]);
    const seen = [];
    for await (const { id } of batches.list({ limit: 2 })) {
      seen.push((await batches.delete(id)).id);
      await app.idle();
    }
    expect(seen).toEqual(ids);
    expect((await batches.list()).data).toEqual([]);
  });

  it("cancel a batch, whose runs cost nothing", async () => {
    const app = start();
    const { id } = await app.sdk().create({ requests: numbered(1) });
    expect((await app.sdk().cancel(id)).processing_status).toBe("canceling");
    await app.passTime(MINUTE);
    expect(await app.runs()).toMatchObject([{ status: "cancelled", cost_nano: 0 }]);
    await expect(app.sdk().cancel(id)).rejects.toThrow(/has ended, so it cannot be canceled/);
  });

  it("show a batch to its own account and user alone", async () => {
    const app = start({ batchMs: 0 });
    const { id } = await app.sdk(ADMIN_KEY, { "x-ba-user-id": "ann" }).create({ requests: numbered(1) });
    const { key } = await app.newAccount(["messages"]);
    for (const stranger of [app.sdk(key), app.sdk(ADMIN_KEY, { "x-ba-user-id": "bob" })]) {
      for (const action of ["retrieve", "cancel", "delete"])
        await expect(stranger[action](id)).rejects.toMatchObject({ status: 404 });
      expect((await stranger.list()).data).toEqual([]);
    }
    const headers = { "anthropic-version": "2026-10-21" };
    expect(
      (await app.send("GET", `/v1/messages/batches/${id}/results`, undefined, { key, headers })).status,
    ).toBe(404);
    expect(app.sent).toHaveLength(1);
    expect((await app.sdk().list()).data).toMatchObject([{ id }]);
  });
});

describe("a request in a batch", () => {
  it("goes on byte for byte, with its markers", async () => {
    const app = start();
    const system = `[{"type":"text","text":"${prose("rules")}","cache_control":{"type":"ephemeral","ttl":"1h"}}]`;
    const params = `{"model":"${SONNET}", "max_tokens":1e3,"system":${system},"messages":[],"new":12345678901234567890}`;
    const body = `{"requests":[{"custom_id":"a","params":${params}}]}`;
    await app.post(body, { path: "/v1/messages/batches" });
    expect(app.sent[0].text).toBe(body);
  });

  it("gets the account's tag and its stored prompt, as a single call does", async () => {
    const app = start();
    const { key, client } = await app.newAccount(["messages", "write", "read"]);
    await client.prompts.create({ name: "topic", system: "Be brief.", template: "About {{ topic }}?" });
    const params = { messages: [], preamble: { promptId: "topic", variables: { topic: "tides" } } };
    await app.post(params, { key });
    const single = app.lastSent();
    expect([single.system.length, markersIn(single)]).toEqual([2, []]);
    await app.sdk(key).create({ requests: [{ custom_id: "a", params }] });
    expect(app.lastSent().requests[0].params).toEqual(single);
    await app.passTime(30 * MINUTE);
    expect((await client.runs.list()).data.map(({ promptRef }) => promptRef.split("+")[0])).toEqual([
      "topic@v1",
      "topic@v1",
    ]);
  });

  it.each([
    [403, "/requests/1/params/container", { custom_id: "b", params: ask({ container: "container_1" }) }],
    [404, "/requests/1/params", { custom_id: "b", params: ask({ preamble: { promptId: "absent" } }) }],
    [400, "/requests/1/params/max_tokens", { custom_id: "b", params: ask({ max_tokens: "many" }) }],
    [400, "/requests/1/params", { custom_id: "b", params: "text" }],
    [400, "/requests/1/custom_id", { custom_id: "r0", params: ask() }],
    [400, "/requests/1/custom_id", { custom_id: 'a"b', params: ask() }],
    [400, "/requests/1", { custom_id: "b", params: ask(), other: ask() }],
  ])("refuses the whole batch with %i at %s", async (status, param, bad) => {
    const app = start();
    const { key } = await app.newAccount(["messages"]);
    await expect(app.sdk(key).create({ requests: [...numbered(1), bad] })).rejects.toMatchObject({
      status,
      error: { error: { details: { param } } },
    });
    expect(app.sent).toEqual([]);
  });
});

describe("a batch past a limit", () => {
  const naming = (promptId, index) => ({ custom_id: `r${index}`, params: ask({ preamble: { promptId } }) });

  it.each([
    [413, "10000 requests", () => numbered(10_001)],
    [400, "10 stored prompts", (ids) => ids.map(naming)],
    [413, "24 MiB", (ids) => Array(70).fill(ids[0]).map(naming)],
  ])("gets %i, which names %s", async (status, limit, requestsOf) => {
    const app = start();
    const ids = [];
    for (let made = 0; made < 11; made++)
      ids.push(
        (await app.client.prompts.create({ name: `p${made}`, system: made ? "Hi." : prose("long", 6800) }))
          .id,
      );
    await expect(app.sdk().create({ requests: requestsOf(ids) })).rejects.toMatchObject({
      status,
      message: expect.stringContaining(limit),
    });
    expect(app.sent).toEqual([]);
  });
});

describe("the ledger", () => {
  it("gets one row for each request, unasked, and they add up to the provider's bill", async () => {
    const app = start();
    app.simulator.script({ error: { status: 529 } });
    // This much metadata takes several steps to write.
    const headers = { "preamble-metadata": JSON.stringify({ note: "a".repeat(100_000) }) };
    const { id } = await app.sdk(ADMIN_KEY, headers).create({ requests: numbered(200) });
    await app.passTime(MINUTE);
    expect(await app.runs()).toEqual([]);

    later(30 * MINUTE);
    const job = { type: "batch", id };
    await Promise.all([app.sweep(), app.env.JOB_QUEUE.send(job), app.env.JOB_QUEUE.send(job)]);
    await app.idle();
    expect(
      await app.rows("SELECT status, count(*) AS runs, sum(cost_nano) AS nano FROM runs GROUP BY 1"),
    ).toEqual([
      { status: "failed", runs: 1, nano: 0 },
      { status: "succeeded", runs: 199, nano: app.simulator.bill().costNano },
    ]);
    const asked = app.sent.length;
    await app.passTime(30 * DAY);
    expect([app.sent.length, await app.rows("SELECT id FROM batches")]).toEqual([asked, []]);
  });

  it("waits out results that break off, and deletes nothing at the provider before it has them", async () => {
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    let isBroken = true;
    const app = start({
      batchMs: 0,
      answer: ({ url }) => (isBroken && url.endsWith("/results") ? new Response("") : undefined),
    });
    const { id } = await app.sdk().create({ requests: numbered(3) });
    await app.sdk().delete(id);
    await app.idle();
    expect([await app.runs(), logged.mock.calls[0][0]]).toEqual([
      [],
      expect.stringContaining("batch_check_failed"),
    ]);
    isBroken = false;
    await app.passTime(MINUTE);
    expect(await app.runs()).toHaveLength(3);
    const provider = new Anthropic({
      baseURL: "http://127.0.0.1:9",
      apiKey: "made-up",
      fetch: app.simulator.fetch,
    });
    expect((await provider.messages.batches.list()).data).toEqual([]);
  });

  it("has nothing left to run when the batch cannot be saved", async () => {
    vi.spyOn(console, "error").mockImplementation(() => {});
    const app = start();
    await app.env.DB.prepare("DROP TABLE batch_items").run();
    await expect(app.sdk().create({ requests: numbered(1) })).rejects.toMatchObject({ status: 503 });
    expect(app.sent.at(-1).url).toMatch(/\/cancel$/);
  });
});

describe("a key with a spend limit", () => {
  const reservations = (app) =>
    [...app.env.SPEND_LIMITER.objects.values()].flatMap(({ storage }) =>
      storage.sqlite.prepare("SELECT nano FROM reservations").all(),
    );
  // 10,000 tokens at $10 a million, halved, in the dearer region: $0.055 each, and a little for the input.
  const requests = (count) => numbered(count, { max_tokens: 10_000 });

  it("reserves the batch's worst case at half price, until its real cost is known", async () => {
    const app = start();
    const batches = app.sdk(await app.limitedKey(1));
    await expect(batches.create({ requests: requests(19) })).rejects.toMatchObject({ status: 402 });
    await batches.create({ requests: requests(18) });
    later(29 * MINUTE);
    await app.env.SPEND_LIMITER.runAlarms();
    await expect(batches.create({ requests: requests(1) })).rejects.toMatchObject({ status: 429 });
    expect(app.simulator.received).toBe(18);

    await app.passTime(MINUTE);
    const [{ storage }] = app.env.SPEND_LIMITER.objects.values();
    expect(storage.sqlite.prepare("SELECT settled_nano FROM months").get().settled_nano).toBe(
      app.simulator.bill().costNano,
    );
    expect(reservations(app)).toEqual([]);
  });

  it("gets its reservation back when the provider refuses, whose error comes as it was", async () => {
    const error = { type: "error", error: { type: "rate_limit_error", message: "Too many." } };
    const app = start({ answer: () => Response.json(error, { status: 429 }) });
    await expect(app.sdk(await app.limitedKey(1)).create({ requests: requests(1) })).rejects.toMatchObject({
      status: 429,
      error,
    });
    await app.idle();
    expect(reservations(app)).toEqual([]);
  });

  it("keeps its reservation when a gateway times out, since the batch may exist", async () => {
    const app = start({ answer: () => new Response("<html>No answer</html>", { status: 504 }) });
    await expect(app.sdk(await app.limitedKey(1)).create({ requests: requests(1) })).rejects.toMatchObject({
      status: 504,
    });
    await app.idle();
    expect(reservations(app)).toHaveLength(1);
  });

  it("is charged the reservation for results that were never to be had", async () => {
    const app = start();
    await app.sdk(await app.limitedKey(1)).create({ requests: requests(2) });
    const [{ nano }] = reservations(app);
    await app.passTime(29 * DAY + MINUTE);
    const lost = { status: "lost", unreported_nano: nano / 2 };
    expect([await app.runs(), reservations(app)]).toMatchObject([[lost, lost], []]);
  });

  it("is charged the reservation for a result that cannot be read", async () => {
    const result = { type: "succeeded", message: { content: [], usage: { output_tokens: "many" } } };
    const app = start({
      answer: ({ url }) =>
        url.endsWith("/results") ? Response.json({ custom_id: "r0", result }) : undefined,
    });
    await app.sdk(await app.limitedKey(1)).create({ requests: requests(1) });
    const [{ nano }] = reservations(app);
    await app.passTime(31 * MINUTE);
    expect([await app.runs(), reservations(app)]).toMatchObject([
      [{ status: "failed", unreported_nano: nano }],
      [],
    ]);
  });
});

describe("erasing a user", () => {
  const ANN = "zq-ann";
  const headers = { "x-ba-user-id": ANN, "preamble-session": ANN, "preamble-metadata": `{"of":"${ANN}"}` };
  const stored = async (app) =>
    JSON.stringify(
      await Promise.all(
        ["batches", "batch_items", "runs"].map((table) => app.rows(`SELECT * FROM ${table}`)),
      ),
    );

  it.each(["runs", "is being sent"])(
    "while their batch %s keeps the bill, and deletes the results",
    async (when) => {
      const erase = () => app.client.users.delete(ANN);
      const app = start({
        answer: async ({ url }) => void (when !== "runs" && url.endsWith("/batches") && (await erase())),
      });
      await app.client.accounts.updateOwn({ keepText: true });
      await app.client.forUser(ANN).prompts.create({ name: `${ANN} prompt`, system: "Be brief." });
      const params = ask({
        messages: [{ role: "user", content: ANN }],
        preamble: { promptId: `${ANN} prompt` },
      });
      const { id } = await app
        .sdk(await app.limitedKey(1), headers)
        .create({ requests: [{ custom_id: ANN, params }] });
      if (when === "runs") {
        expect(await stored(app)).toContain(ANN);
        await erase();
      }
      expect(await stored(app)).not.toContain(ANN);
      await expect(app.sdk().retrieve(id)).rejects.toMatchObject({ status: 404 });

      await app.passTime(30 * MINUTE);
      const [run] = (await app.client.runs.list()).data;
      const scorer = app.clientFor((await app.client.keys.create({ name: "App", scopes: ["messages"] })).key);
      expect(await scorer.runs.score(run.id, { name: "ok", value: 1, comment: ANN })).toMatchObject({
        value: 1,
        comment: null,
      });
      expect(await stored(app)).not.toContain(ANN);
      expect(await app.runs()).toMatchObject([{ user_id: "", cost_nano: app.simulator.bill().costNano }]);
      const provider = new Anthropic({
        baseURL: "http://127.0.0.1:9",
        apiKey: "made-up",
        fetch: app.simulator.fetch,
      });
      expect((await provider.messages.batches.list()).data).toEqual([]);
    },
  );
});
