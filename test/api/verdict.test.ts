import { expect, test } from "vitest";
import { guardCanaries } from "../../src/store/labels/guard.ts";
import { putScore } from "../../src/store/ledger/scores.ts";
import { entries, insert, intercept, ref } from "../store/ledger/fixtures.ts";
import { deployment } from "./chat/rig.ts";

async function canary({ guard = true, app = deployment(), name = "summary" } = {}) {
  const { id: promptId } = await app.client.prompts.create({ name, template: "One." });
  await app.client.prompts.update(promptId, { template: "Two." });
  const set = (body) => app.client.labels.set(promptId, "production", body);
  await set({ version: 1, canary: { version: 2, percent: 50, guard } });
  async function serve(version, count, fields = () => ({})) {
    const run = { accountId: "ten_0000000000000000", promptId, promptRef: ref(version), label: "production" };
    const list = entries(count, (i) => ({ ...run, startedAt: Date.now(), ...fields(i) }));
    await insert(app.DB, list);
    return list;
  }
  return {
    app,
    set,
    serve,
    label: () => app.client.labels.get(promptId, "production"),
    verdict: (client = app.client) => client.labels.verdict(promptId, "production"),
    async fail() {
      await serve(1, 30);
      await serve(2, 30, () => ({ status: "failed" }));
    },
  };
}

test("a verdict counts each user once, and only this canary's runs", async () => {
  const { app, serve, verdict } = await canary();
  await serve(1, 30);
  await serve(2, 29, (i) => ({ sessionId: `s${i}`, groundingRatio: 0.5 }));
  const heavy = await serve(2, 100, () => ({ userId: "heavy", status: "failed" }));
  for (const other of [{ label: "staging" }, { status: "cancelled" }, { startedAt: Date.now() - 60_000 }])
    await serve(2, 5, () => ({ status: "failed", ...other }));
  for (const [i, { id }] of heavy.slice(0, 4).entries())
    await putScore(app.DB, id, { name: "ok", value: i === 0 });
  const expected = {
    verdict: "unknown",
    measures: [
      { measure: "errors", main: { mean: 0, units: 30 }, canary: { mean: 1 / 30, units: 30, runs: 129 } },
      { measure: "attempts", canary: { mean: 1 } },
      { measure: "grounding", main: { mean: null }, canary: { mean: 0.5, units: 29 } },
      { measure: "cost", canary: { runs: 29 }, verdict: "unknown" },
      { scoreName: "ok", canary: { mean: 0.25, units: 1, runs: 4 }, interval: null },
    ],
  };
  expect(await verdict()).toMatchObject(expected);
  await app.client.users.delete("heavy");
  expect(await verdict()).toMatchObject(expected);
  await expect(verdict(app.client.forUser("ann"))).rejects.toMatchObject({ code: "forbidden" });
});

test("a score is compared on both sides, however many rarer names the larger side has", async () => {
  const { app, serve, verdict } = await canary();
  const [main, small] = [await serve(1, 63), await serve(2, 20)];
  for (const { id } of main) await putScore(app.DB, id, { name: "ok", value: 1 });
  for (const { id } of small) await putScore(app.DB, id, { name: "ok", value: 0 });
  for (const [i, { id }] of main.entries())
    for (let n = 0; n < 15; n++) await putScore(app.DB, id, { name: `rare-${i % 3}-${n}`, value: 1 });
  const scores = (await verdict()).measures.filter(({ measure }) => measure === "score");
  expect(scores[0]).toMatchObject({ scoreName: "ok", canary: { units: 20 }, verdict: "worse" });
  expect(scores).toHaveLength(20);
});

test("a guard rolls a worse canary back, once, and leaves an unguarded one", async () => {
  const guarded = await canary();
  const { app } = guarded;
  const second = await canary({ app, name: "second" });
  const unguarded = await canary({ app, name: "unguarded", guard: false });
  for (const each of [guarded, second, unguarded]) await each.fail();
  for (let sweeps = 0; sweeps < 2; sweeps++) await app.sweep().then(app.idle);
  expect([await guarded.label(), await second.label()]).toMatchObject(
    Array(2).fill({ version: 1, canary: null }),
  );
  expect(await unguarded.verdict()).toMatchObject({ verdict: "worse" });
  await expect(guarded.verdict()).rejects.toMatchObject({ code: "not_found" });
  expect((await app.client.audit.list({ action: "label.rollback", name: "summary" })).data).toMatchObject([
    {
      keyName: "Canary guard",
      summary: "summary@production: v1 with v2 at 50%, guarded -> v1 (worse on errors, 100.0% against 0.0%)",
    },
  ]);
  const alarm = { promptVersion: 2, value: 1, baseline: 0, samples: 30, status: "resolved" };
  expect((await app.client.alarms.list({ kind: "canary_rolled_back" })).data).toMatchObject([alarm, alarm]);
});

test("a guard leaves a canary that only costs more", async () => {
  const { app, serve, label, verdict } = await canary();
  await serve(1, 30);
  await serve(2, 30, () => ({ costNano: 9000 }));
  expect(await guardCanaries(app, Date.now())).toBe(false);
  expect((await verdict()).measures[3]).toMatchObject({ measure: "cost", verdict: "worse" });
  expect((await label()).canary).toEqual({ version: 2, percent: 50, guard: true });
});

test("a move that is made while the guard is judging stands", async () => {
  const { app, fail, set, label } = await canary();
  await fail();
  let queries = 0;
  const restore = intercept(app.DB, async (_, proceed) => {
    if (++queries === 3) await (restore() ?? set({ version: 2 }));
    return proceed();
  });
  await guardCanaries(app, Date.now());
  expect([(await label()).version, (await app.client.alarms.list()).data]).toEqual([2, []]);
});

test("a new share keeps the guard and restarts the verdict, and other changes keep the verdict", async () => {
  const { fail, set, verdict } = await canary();
  await fail();
  await set({ ignoreVariables: ["tone"] });
  expect((await set({ canary: { version: 2, percent: 50, guard: false } })).canary).toEqual({
    version: 2,
    percent: 50,
  });
  await set({ canary: { guard: true, percent: 50, version: 2 } });
  expect(await verdict()).toMatchObject({ verdict: "worse" });
  expect((await set({ canary: { version: 2, percent: 60 } })).canary.guard).toBe(true);
  expect((await verdict()).measures[0].canary.runs).toBe(0);
});

test("an export keeps a guard", async () => {
  const { app, label } = await canary();
  const { client } = deployment();
  await client.transfer.import(() => app.client.transfer.export());
  const { promptId, canary: exported } = await label();
  expect([exported.guard, (await client.labels.get(promptId, "production")).canary]).toEqual([
    true,
    exported,
  ]);
});
