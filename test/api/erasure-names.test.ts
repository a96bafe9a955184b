import { expect, test } from "vitest";
import { entry, insert, miss } from "../store/ledger/fixtures.ts";
import { deployment } from "./chat/rig.ts";

const ACCOUNT = "ten_0000000000000000";
const [ANN, BOB] = ["zq-ann", "zq-bob"];

const tracesOfAnn = (app) => app.inD1().match(/.{0,80}zq-ann.{0,40}/g);

test("the totals of others who ran a user's prompt lose its name, and add up once they are erased too", async () => {
  const app = deployment();
  const { client } = app;
  const { id: promptId } = await client.forUser(ANN).prompts.create({ name: ANN, template: "Hello." });
  const promptRef = `${ANN}@v1+0123abcd`;
  const cache = { ...miss("expired"), release: promptRef };
  const fields = { accountId: ACCOUNT, promptId, promptRef, cache, startedAt: Date.now() };
  await insert(app.DB, [entry({ ...fields, userId: BOB }), entry({ ...fields, sessionId: "shared" })]);
  const { totals } = await client.usage.get();

  await client.users.delete(ANN);
  expect(tracesOfAnn(app)).toBeNull();
  expect((await client.usage.get({ userId: BOB })).totals.requestCount).toBe(1);
  await client.users.delete(BOB);
  expect(tracesOfAnn(app)).toBeNull();
  expect((await client.usage.get()).totals).toEqual(totals);
  expect((await client.usage.get({ userId: "" })).totals).toEqual(totals);
  expect(app.DB.sqlite.prepare("SELECT * FROM usage_daily WHERE runs <= 0").all()).toEqual([]);
});

test("the names of records that were deleted earlier go too, whoever made and deleted them", async () => {
  const app = deployment();
  const { client } = app;
  for (const maker of [client, client.forUser(ANN), client]) {
    const agent = await maker.agents.create({ name: `${ANN} agent`, userId: ANN });
    // The same name each time, so that `former_names` forgets the prompt before.
    const fields = { name: `${ANN} diary`, template: "Hello.", userId: ANN, agentId: agent.id };
    await maker.generate({ promptId: (await maker.prompts.create(fields)).id });
    await maker.agents.delete(agent.id);
  }
  await app.idle();
  await client.users.delete(ANN);
  expect(tracesOfAnn(app)).toBeNull();
});
