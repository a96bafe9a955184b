import { describe, expect, test } from "vitest";
import { putScore } from "../../src/store/ledger/scores.ts";
import { entries, insert } from "../store/ledger/fixtures.ts";
import { deployment, user } from "./chat/rig.ts";

const DAY = 86_400_000;
const ACCOUNT = "ten_0000000000000000";
const idsOf = async (list) => (await list).data.map(({ id }) => id).sort();
const keyWith = async (app, ...scopes) =>
  app.clientFor((await app.client.keys.create({ name: "App", scopes })).key);

/** Rows of the default account, made now. */
async function seed(app, count, fields) {
  const list = entries(count, (i) => ({ accountId: ACCOUNT, startedAt: Date.now(), ...fields(i) }));
  await insert(app.DB, list);
  return list.map(({ id }) => id);
}

describe("a score", () => {
  test("is taken straight after the call, and a second of its name replaces it", async () => {
    const app = deployment();
    const caller = await keyWith(app, "run");
    const { id } = await caller.generate({ prompt: "Hi." });
    await caller.runs.score(id, { name: "helpful", value: true, comment: "Good." });
    await caller.runs.score(id, { name: "tone", value: 0.5, comment: "Curt." });
    await caller.runs.score(id, { name: "helpful", value: 0.25 });
    const { scores, scoreComments } = await app.client.runs.get(id);
    expect([scores, scoreComments]).toEqual([{ helpful: 0.25, tone: 0.5 }, { tone: "Curt." }]);
    const expected = { helpful: { mean: 0.25, count: 1 }, tone: { mean: 0.5, count: 1 } };
    for (const groupBy of ["day", "agent", "model", "prompt", "promptVersion", "user", "session", "key"]) {
      const { totals, buckets } = await app.client.usage.get({ groupBy });
      expect([totals.scores, ...buckets.map((bucket) => bucket.scores)], groupBy).toEqual([
        expected,
        expected,
      ]);
    }
  });

  test("needs a key that could have made the run", async () => {
    const app = deployment();
    const { id } = await app.client.generate({ prompt: "Hi.", userId: "ann" });
    const [relayed] = await seed(app, 1, () => ({ messagesApi: true }));
    const outcome = (client, runId) =>
      client.runs.score(runId, { name: "ok", value: 1 }).then(
        () => "ok",
        ({ code }) => code,
      );
    const outcomes = async (client) => [await outcome(client, id), await outcome(client, relayed)];
    const refused = "insufficient_scope";
    expect(await outcomes(await keyWith(app, "read", "write"))).toEqual([refused, refused]);
    expect(await outcomes(await keyWith(app, "run"))).toEqual(["ok", refused]);
    expect(await outcomes(await keyWith(app, "messages"))).toEqual([refused, "ok"]);
    expect(await outcome(app.client.forUser("bob"), id)).toBe("not_found");
    expect(await outcomes((await app.newAccount()).client)).toEqual(["not_found", "not_found"]);
  });

  test("is refused out of range, or as a run's 21st", async () => {
    const app = deployment();
    const [id] = await seed(app, 1, () => ({}));
    const score = (name, value) => app.client.runs.score(id, { name, value });
    for (const value of [4, -0.1, "1"])
      await expect(score("ok", value)).rejects.toMatchObject({ param: "/value" });
    for (let n = 0; n < 20; n++) await score(`s${n}`, 1);
    await expect(score("more", 1)).rejects.toMatchObject({ param: "/name" });
    expect(await score("s0", false)).toEqual({ runId: id, name: "s0", value: 0, comment: null });
  });

  test.each([
    ["its user is erased", (app) => app.client.users.delete("ann")],
    ["its session is deleted", (app, sessionId) => app.client.sessions.delete(sessionId)],
    ["its run expires", (app) => app.advance(31 * DAY) ?? app.sweep()],
  ])("loses its comment, and still counts, when %s", async (_, remove) => {
    const app = deployment();
    const { id, sessionId } = await app.say({ message: user("Hi."), userId: "ann" });
    await app.client.runs.score(id, { name: "ok", value: true, comment: "COMMENT-SECRET" });
    await app.idle();
    expect(app.inD1()).toContain("COMMENT-SECRET");
    await remove(app, sessionId);
    expect(app.inD1()).not.toContain("COMMENT-SECRET");
    expect((await app.client.usage.get()).totals.scores).toEqual({ ok: { mean: 1, count: 1 } });
  });

  test.each([
    ["its user is erased", (app) => app.client.users.delete("ann")],
    ["its session is deleted", (app, sessionId) => app.client.sessions.delete(sessionId)],
  ])("is taken without its comment after %s", async (_, remove) => {
    const app = deployment();
    const { id, sessionId } = await app.say({ message: user("Hi."), userId: "ann" });
    await app.idle();
    await remove(app, sessionId);
    const score = await app.client.runs.score(id, { name: "ok", value: true, comment: "COMMENT-SECRET" });
    expect(score).toEqual({ runId: id, name: "ok", value: 1, comment: null });
    expect(app.inD1()).not.toContain("COMMENT-SECRET");
  });

  test("keeps its comment in a session that only the caller holds", async () => {
    const app = deployment();
    const [id] = await seed(app, 1, () => ({ messagesApi: true, sessionId: "their-own" }));
    await app.client.runs.score(id, { name: "ok", value: true, comment: "Good." });
    expect((await app.client.runs.get(id)).scoreComments).toEqual({ ok: "Good." });
  });
});

test("runs are filtered by score, grounding and metadata", async () => {
  const app = deployment();
  const metadata = [{ 'a."b': "acme" }, { 'a."b': 7 }, { 'a."b': true }, {}];
  const ids = await seed(app, 4, (i) => ({ metadata: metadata[i], groundingRatio: [0, 0.5, 1, null][i] }));
  for (const [i, value] of [1, 0.5, 0].entries()) await putScore(app.DB, ids[i], { name: "ok", value });
  for (const [query, found] of [
    [{ score: "ok" }, [0, 1, 2]],
    [{ score: "ok", maxScore: 0.5 }, [1, 2]],
    [{ score: "ok", minScore: 0.5, maxScore: 0.5 }, [1]],
    [{ score: "other" }, []],
    [{ maxGrounding: 0 }, [0]],
    [{ minGrounding: 0.5 }, [1, 2]],
    ...["acme", "7", "true", ""].map((metadataValue, i) => [{ metadataKey: 'a."b', metadataValue }, [i]]),
  ]) {
    expect(await idsOf(app.client.runs.list(query)), JSON.stringify(query)).toEqual(
      found.map((i) => ids[i]).sort(),
    );
  }
  await expect(app.client.runs.list({ maxScore: 0 })).rejects.toMatchObject({ param: "/score" });
});

describe("usage", () => {
  test("by key and by metadata gives the figures of the daily totals", async () => {
    const app = deployment();
    const ids = await seed(app, 30, (i) => ({
      keyId: `k${i % 3}`,
      userId: `k${i % 3}`,
      metadata: { customer: `k${i % 3}` },
      status: ["succeeded", "failed", "cancelled", "lost"][i % 4],
      costNano: i % 5 ? i : null,
      trimmedTokens: i % 2,
      groundingRatio: i % 2 ? 0.5 : null,
    }));
    for (const id of ids.slice(0, 7)) await putScore(app.DB, id, { name: "ok", value: id === ids[0] });
    const figures = async (query) =>
      (await app.client.usage.get(query)).buckets.map(({ userId, keyId, metadataValue, ...rest }) => ({
        name: userId ?? keyId ?? metadataValue,
        ...rest,
      }));
    const byUser = await figures({ groupBy: "user" });
    expect(byUser[0]).toMatchObject({
      name: "k0",
      requestCount: 10,
      scores: { ok: { mean: 1 / 3, count: 3 } },
    });
    expect(await figures({ groupBy: "key" })).toEqual(byUser);
    expect(await figures({ groupBy: "metadata", metadataKey: "customer" })).toEqual(byUser);
    expect(await figures({ groupBy: "key", userId: "k1" })).toEqual([byUser[1]]);

    app.advance(31 * DAY);
    await app.sweep();
    expect(await app.client.usage.get({ groupBy: "key" })).toMatchObject({ buckets: [], expiredCount: 30 });
  });

  test("has percentiles of the succeeded runs, when asked", async () => {
    const app = deployment();
    await seed(app, 200, (i) => ({ durationMs: i + 1, firstTokenMs: null, model: i < 100 ? "a" : "b" }));
    await seed(app, 50, () => ({ durationMs: 9_000, status: "failed", model: "b" }));
    const { totals, buckets } = await app.client.usage.get({ groupBy: "model", latency: true });
    expect(totals.latency).toEqual({ durationMs: { p50: 100, p90: 180, p99: 198 }, firstTokenMs: null });
    expect(buckets.map(({ latency }) => latency.durationMs.p90)).toEqual([190, 90]);
    expect((await app.client.usage.get()).totals).not.toHaveProperty("latency");
  });

  test("refuses to read too many runs", async () => {
    const app = deployment();
    await seed(app, 1, () => ({}));
    app.DB.sqlite.exec("UPDATE usage_daily SET runs = 200001");
    for (const query of [{ groupBy: "key" }, { latency: true }])
      await expect(app.client.usage.get(query)).rejects.toThrow("Ask for fewer days");
  });
});
