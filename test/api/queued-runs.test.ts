import { expect, test } from "vitest";
import { deployment } from "./chat/rig.ts";

/** Two isolates on one database, whose queue delivers nothing until it is told to. */
function twoIsolates() {
  const here = deployment();
  here.queues.paused = true;
  const deliver = () => {
    here.queues.paused = false;
    return here.idle();
  };
  return { here, there: here.isolate(here.env), deliver };
}

function wideOutput(name, count) {
  const properties = Object.fromEntries(
    Array.from({ length: count }, (_, i) => [`p${i}`, { type: "string" }]),
  );
  const schema = {
    type: "object",
    properties: { total: { type: "integer" }, [name]: { type: "object", properties } },
    required: ["total"],
  };
  return { type: "object", schema };
}

test("a run can be fetched from another isolate straight after its call", async () => {
  const { here, there, deliver } = twoIsolates();
  const { id } = await here.client.generate({ prompt: "Hello." });
  expect((await there.client.runs.list()).data).toEqual([]);
  setTimeout(deliver, 200);
  expect(await there.client.runs.get(id)).toMatchObject({ id, status: "succeeded" });
});

test("a label move in another isolate is checked against a call that is still in the queue", async () => {
  const { here, there } = twoIsolates();
  const { id } = await here.client.prompts.create({ name: "summary", template: "For {{ audience }}." });
  await here.client.labels.set(id, "production", { version: 1 });
  await here.client.prompts.update(id, { template: "For {{ reader }}." });
  await here.client.generate({ promptId: "summary", variables: { audience: "lawyers" } });
  await expect(there.client.labels.set(id, "production", { version: 2 })).rejects.toMatchObject({
    code: "label_move_unsafe",
  });
});

test.each([12_000, 60_000])(
  "a schema with a name of %i characters over 900 fields is billed",
  async (length) => {
    const app = deployment();
    const { client } = await app.newAccount();
    app.simulator.respondWith(() => ({ json: { total: 1 } }));
    const { id, costUsd } = await client.generate({
      prompt: "Total?",
      output: wideOutput("n".repeat(length), 900),
    });
    await app.idle();
    expect(app.queues.waiting).toEqual([]);
    expect((await client.runs.get(id)).outputFields).toEqual(["total"]);
    expect(app.DB.sqlite.prepare("SELECT cost_nano / 1e9 AS usd FROM key_spend").all()).toEqual([
      { usd: costUsd },
    ]);
  },
);

test("a caller with more fields than a row keeps still stops a move that removes the last of them", async () => {
  const app = deployment();
  app.simulator.respondWith(() => ({ json: { total: 1 } }));
  const name = "n".repeat(200);
  const { id } = await app.client.prompts.create({
    name: "wide",
    template: "Total?",
    output: wideOutput(name, 100),
  });
  await app.client.labels.set(id, "production", { version: 1 });
  await app.client.generate({ promptId: "wide" });
  await app.client.prompts.update(id, { output: wideOutput(name, 99) });
  await expect(app.client.labels.set(id, "production", { version: 2 })).rejects.toMatchObject({
    details: { breaks: [{ kind: "field_removed", name: `${name}.p99` }] },
  });
});
