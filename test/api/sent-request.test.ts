import { expect, test } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { memoryD1 } from "../support/d1.ts";
import { dumpD1 } from "../support/faults.ts";
import { PIXEL } from "../support/files.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";

function start() {
  const simulator = new Simulator();
  return { ...startIsolate({ DB: memoryD1(), KV: lazyKv().location() }, { simulator }), simulator };
}

test("returnRequest gives the last request that the provider got, markers and repairs included", async () => {
  const { client, simulator } = start();
  const schema = { type: "object", properties: { n: { type: "integer", minimum: 5 } }, required: ["n"] };
  const { id } = await client.prompts.create({
    name: "count",
    system: "Count with care. ".repeat(600),
    template: "Go.",
    output: { type: "object", schema },
  });
  simulator.script({ json: { n: 1 } }, { json: { n: 7 } }, { json: { n: 7 } });
  const { sent, attempts } = await client.generate({ promptId: id, returnRequest: true });
  const { stream: _, ...received } = simulator.requests.at(-1);
  expect(attempts).toBe(2);
  expect(sent.request).toEqual(received);
  expect(JSON.stringify(received)).toContain("cache_control");
  expect(sent.blocks.at(-1).kind).toBe("repair");
  expect(await client.generate({ promptId: id })).not.toHaveProperty("sent");
});

test("returnRequest sends no file back, and an Idempotency-Key stores none of the request", async () => {
  const { client, simulator, env, idle } = start();
  simulator.script("Done.");
  const documents = [{ text: "A private clause." }, { data: PIXEL.data, mediaType: "image/png" }];
  const request = { prompt: "Read.", documents, returnRequest: true, idempotencyKey: "once" };
  const sent = JSON.stringify((await client.generate(request)).sent.request);
  expect(sent).toContain("A private clause.");
  expect(sent).toContain(`"data":"(${PIXEL.data.length} characters of base64)"`);
  expect(JSON.stringify(simulator.requests)).toContain(PIXEL.data);
  await idle();
  expect(dumpD1(env.DB)).not.toContain("A private clause.");
  expect(await client.generate(request)).toMatchObject({ text: "Done.", replayed: true });
});

test("returnRequest is refused, before any spend, to a key that cannot read prompts", async () => {
  const { newAccount, simulator } = start();
  const { client } = await newAccount(["run"]);
  await expect(client.generate({ prompt: "Hi", returnRequest: true })).rejects.toMatchObject({
    code: "insufficient_scope",
  });
  expect(simulator.received).toBe(0);
});

test("keptLength is where a trimmed document was cut, and other sections have none", async () => {
  const { client, simulator } = start();
  const text = Array.from({ length: 3000 }, (_, i) => `Clause ${i} 😀 holds.`).join(" ");
  const { budget } = await client.generate({
    prompt: "Sum up.",
    documents: [{ text }],
    maxTokens: 500,
    budget: { window: 4000 },
  });
  const cut = budget.sections.filter((section) => "keptLength" in section);
  const seen = simulator.requests.at(-1).messages[0].content[0].text.split("\n")[1];
  expect(cut.map(({ name, keptLength }) => [name, text.slice(0, keptLength)])).toEqual([
    ["document:1", seen],
  ]);
});
