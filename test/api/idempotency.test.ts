import { afterEach, describe, expect, it, vi } from "vitest";
import { Gate } from "../../src/simulator/index.ts";
import { claimKey, keepAnswer, keptAnswer } from "../../src/store/kept-answers.ts";
import { deployment } from "./chat/rig.ts";

const PATH = "/v1/agents/default/generation";
const FORMATS = ["text/plain", "text/event-stream", "application/json"];
const DAY = 86_400_000;
const request = { prompt: "Hello", idempotencyKey: "order-1" };
const post = (app, accept, init) =>
  app.send("POST", PATH, { prompt: "Hello" }, { headers: { accept, "idempotency-key": "order-1" }, ...init });
const received = (app, count) => vi.waitFor(() => expect(app.simulator.received).toBe(count));

afterEach(() => vi.useRealTimers());

describe("a generation with an Idempotency-Key", () => {
  it.each(FORMATS)("that was answered as %s is replayed in every format, and billed once", async (format) => {
    const app = deployment();
    app.simulator.script("The first answer.");
    const first = await post(app, format);
    await first.text();
    for (const accept of FORMATS) {
      const retry = await post(app.isolate(), accept);
      expect(await retry.text()).toContain("The first answer.");
      expect(retry.headers.get("content-type")).toContain(accept);
      expect([retry.headers.get("x-ba-turn-id"), retry.headers.get("preamble-replayed")]).toEqual([
        first.headers.get("x-ba-turn-id"),
        "true",
      ]);
    }
    await app.idle();
    expect([app.simulator.received, (await app.client.runs.list()).data.length]).toEqual([1, 1]);
  });

  it("gives requests that arrive together, in any isolate, one answer", async () => {
    const app = deployment();
    const gate = new Gate();
    app.simulator.script({ text: "Once.", gate });
    const answers = Promise.all([app, app, app.isolate()].map(({ client }) => client.generate(request)));
    await received(app, 1);
    gate.open();
    const results = await answers;
    const first = results.find(({ replayed }) => !replayed);
    expect(results.filter(({ replayed }) => replayed)).toEqual(Array(2).fill({ ...first, replayed: true }));
    expect(await (await app.client.completion(request)).text).toBe("Once.");
    expect(app.simulator.received).toBe(1);
  });

  it("tells a second request to come back when the first outlasts its wait, and its lease", async () => {
    const app = deployment();
    const gate = new Gate();
    app.simulator.script({ text: "Slow.", gate });
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"] });
    const first = app.client.generate(request);
    await received(app, 1);
    await vi.advanceTimersByTimeAsync(30_000);
    let refusal;
    app.client.generate(request).catch((error) => {
      refusal = error;
    });
    await vi.waitFor(
      async () => expect(await vi.advanceTimersByTimeAsync(500).then(() => refusal)).toBeDefined(),
      { interval: 1, timeout: 10_000 },
    );
    expect(refusal).toMatchObject({ status: 409, code: "idempotency_key_busy", retryable: true });
    gate.open();
    expect([(await first).text, app.simulator.received]).toEqual(["Slow.", 1]);
  });

  it("goes on after a hang-up, so that the retry finds its answer", async () => {
    const app = deployment();
    const gate = new Gate();
    app.simulator.script({ text: "One, and then two.", deltas: 2, after: 1, gate });
    await (await post(app, "text/event-stream")).body.cancel();
    gate.open();
    expect(await app.client.generate(request)).toMatchObject({ text: "One, and then two.", replayed: true });
    expect([app.simulator.received, app.simulator.cancelled]).toEqual([1, 0]);
  });

  it("is cancelled ten seconds after a hang-up", async () => {
    const app = deployment();
    app.simulator.script({ text: "One, and then two.", deltas: 2, after: 1, gate: new Gate() });
    const response = await post(app, "text/event-stream");
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    await response.body.cancel();
    await vi.advanceTimersByTimeAsync(10_000);
    vi.useRealTimers();
    await app.idle();
    expect(app.simulator.cancelled).toBe(1);
  });

  it("runs again after a failure, and after a day", async () => {
    const app = deployment();
    app.simulator.script({ error: { status: 400 } }, "Second.", "Third.");
    const logged = vi.spyOn(console, "error").mockImplementation(() => {});
    await expect(app.client.generate(request)).rejects.toMatchObject({ code: "provider_rejected" });
    logged.mockRestore();
    expect((await app.client.generate(request)).text).toBe("Second.");
    app.advance(DAY - 60_000);
    expect((await app.client.generate(request)).text).toBe("Second.");
    app.advance(60_000);
    expect((await app.client.generate(request)).text).toBe("Third.");
    app.advance(DAY);
    await app.sweep();
    expect(app.inD1()).not.toMatch(/Second|Third/);
  });

  it("refuses the key for another request, and keeps accounts and users apart", async () => {
    const app = deployment();
    await app.client.generate({ ...request, userId: "ann" });
    await expect(app.client.generate({ ...request, userId: "ann", maxTokens: 5 })).rejects.toMatchObject({
      status: 409,
      code: "message_id_conflict",
    });
    expect((await app.client.forUser("ann").generate(request)).replayed).toBe(true);
    for (const other of [
      app.client,
      app.client.forUser("bob"),
      (await app.newAccount()).client.forUser("ann"),
    ])
      expect((await other.generate(request)).replayed).toBeUndefined();
  });

  it("is erased with its user, also while it runs", async () => {
    const app = deployment();
    const gate = new Gate();
    app.simulator.script("For zq-ann.", { text: "Later for zq-ann.", gate });
    const ann = app.client.forUser("zq-ann");
    await ann.generate(request);
    expect(app.inD1()).toContain("For zq-ann.");
    const running = ann.generate({ ...request, idempotencyKey: "zq-ann-2" });
    await received(app, 2);
    await app.client.users.delete("zq-ann");
    gate.open();
    await running;
    await app.idle();
    expect(app.inD1()).not.toContain("zq-ann");
  });
});

it("keeps an answer that is larger than a row", async () => {
  const { DB } = deployment();
  const json = JSON.stringify("😀".repeat(900_000));
  await claimKey(DB, {
    accountId: "a",
    userId: "",
    keyHash: "k",
    digest: "d",
    runId: "r",
    agentId: "g",
    promptId: null,
  });
  await keepAnswer(DB, "r", json);
  expect((await keptAnswer(DB, "r")) === json).toBe(true);
});
