import { expect, test } from "vitest";
import { Isolate } from "../../src/service/isolate.ts";
import { judgeRun } from "../../src/service/judge-run.ts";
import { RUN_COLUMNS } from "../../src/store/ledger/row.ts";
import { deployment } from "./chat/rig.ts";

const RUBRIC = "It apologises.";
const isJudge = (request) => JSON.stringify(request).includes(RUBRIC);
const fair = (request) => ({ json: { reason: "REASON", passed: JSON.stringify(request).includes("Sorry") } });

async function judged(judge = {}, decide = fair) {
  const app = deployment();
  const { client, simulator } = app;
  await client.accounts.updateOwn({ keepText: true });
  const { id: promptId } = await client.prompts.create({ name: "reply", template: "Answer {{ topic }}." });
  await client.judges.set(promptId, { rubric: RUBRIC, sampleRate: 1, ...judge });
  simulator.respondWith((request) => (isJudge(request) ? decide(request) : undefined));
  async function serve(answers, more = {}) {
    const ids = [];
    for (const answer of answers) {
      simulator.script(answer);
      ids.push((await client.generate({ promptId, variables: { topic: "parcels" }, ...more })).id);
    }
    await app.idle();
    return ids;
  }
  const finish = () => app.settle().then(app.idle);
  return { app, client, simulator, promptId, serve, finish, judge: () => client.judges.get(promptId) };
}

test("a sampled run gets the judge's score, whose cost is kept apart and paid once", async () => {
  const { app, client, simulator, serve, finish, judge } = await judged();
  const [good, bad] = await serve(["Sorry.", "No."]);
  const served = simulator.bill().costNano / 1e9;
  await finish();
  await judgeRun(app.env, good, app.now(), new Isolate(simulator.fetch));
  expect(simulator.received).toBe(4);
  expect(await client.runs.get(good)).toMatchObject({
    scores: { judge: 1 },
    scoreComments: { judge: "REASON" },
  });
  expect((await client.runs.get(bad)).scores).toEqual({ judge: 0 });
  expect((await judge()).months).toMatchObject([
    { scored: 2, failed: 0, costUsd: expect.closeTo(simulator.bill().costNano / 1e9 - served, 8) },
  ]);
  expect((await client.usage.get()).totals.costUsd).toBeCloseTo(served, 8);
});

test.each([
  ["refuses", { refusal: {} }],
  ["decides nothing", { json: { reason: "Hm." } }],
  ["is down", { error: { status: 529 } }],
])("a judge that %s gives no score", async (_, reply) => {
  const { client, serve, finish, judge } = await judged({}, () => reply);
  const [id] = await serve(["Sorry."]);
  await finish();
  expect((await client.runs.get(id)).scores).toEqual({});
  expect((await judge()).months).toMatchObject([{ scored: 0, failed: 1 }]);
});

test("the monthly limit holds, also once the judge is set again", async () => {
  const costly = (request) => ({ ...fair(request), outputTokens: 4000 });
  const { client, promptId, serve, finish, judge } = await judged({ monthlyLimitUsd: 0.1 }, costly);
  await serve(Array(5).fill("Sorry."));
  await finish();
  const [month] = (await judge()).months;
  expect(month.costUsd).toBeLessThanOrEqual(0.1);
  expect(month).toMatchObject({ scored: 2, overLimit: 3 });
  await client.judges.delete(promptId);
  expect((await client.judges.set(promptId, { rubric: RUBRIC })).months).toEqual([month]);
});

test("agreement is over the runs that both scored, and starts again with a new rubric", async () => {
  const { client, promptId, serve, finish, judge } = await judged();
  const ids = await serve(["Sorry.", "Sorry.", "Sorry.", "No.", "No."]);
  for (const [index, value] of [true, 0.8, false, 0.2].entries())
    await client.runs.score(ids[index], { name: "thumbs", value });
  await finish();
  // Chance gives 3/4 × 1/2 + 1/4 × 1/2 = 1/2.
  expect((await judge()).agreement).toEqual([{ name: "thumbs", count: 4, share: 0.75, kappa: 0.5 }]);
  expect((await client.judges.set(promptId, { rubric: RUBRIC, sampleRate: 0 })).agreement).toHaveLength(1);
  expect((await client.judges.set(promptId, { rubric: "It is brief." })).agreement).toEqual([]);
});

test("agreement reads only the prompt's newest 50,000 runs", async () => {
  const { app, client, serve, judge } = await judged({ sampleRate: 0 });
  const [id] = await serve(["Sorry."]);
  for (const name of ["judge", "thumbs"]) await client.runs.score(id, { name, value: true });
  const copied = RUN_COLUMNS.filter((column) => !["id", "started_at"].includes(column));
  const addLater = (from, to) =>
    app.DB.sqlite.exec(`WITH RECURSIVE n (i) AS (SELECT ${from} UNION ALL SELECT i + 1 FROM n WHERE i < ${to})
      INSERT INTO runs (id, started_at, ${copied}) SELECT 'later' || i, started_at + i, ${copied} FROM n, runs WHERE id = '${id}'`);
  addLater(1, 49_999);
  expect((await judge()).agreement).toMatchObject([{ name: "thumbs", count: 1 }]);
  addLater(50_000, 50_000);
  expect((await judge()).agreement).toEqual([]);
});

test("a run that is not sampled, or is erased, is not sent to the judge", async () => {
  const { client, simulator, promptId, serve, finish } = await judged();
  await serve(["Sorry."], { userId: "ann" });
  await client.users.delete("ann");
  await client.judges.set(promptId, { rubric: RUBRIC, sampleRate: 0 });
  await serve(["Sorry."]);
  await finish();
  expect(simulator.received).toBe(2);
});

test("a judge replaces no score that a person gave", async () => {
  const { client, serve, finish } = await judged();
  const [id] = await serve(["Sorry."]);
  await client.runs.score(id, { name: "judge", value: 0.25 });
  await finish();
  expect((await client.runs.get(id)).scores).toEqual({ judge: 0.25 });
});

test("a judge needs the admin key, kept text, and a model with prices", async () => {
  const { app, client, promptId } = await judged();
  const { key } = await client.keys.create({ name: "Writer", scopes: ["read", "write"] });
  await expect(app.clientFor(key).judges.set(promptId, { rubric: RUBRIC })).rejects.toMatchObject({
    status: 403,
  });
  await expect(client.judges.set(promptId, { rubric: RUBRIC, model: "other" })).rejects.toThrow("no prices");
  await client.accounts.updateOwn({ keepText: false });
  await expect(client.judges.set(promptId, { rubric: RUBRIC })).rejects.toThrow("Set keepText");
});
