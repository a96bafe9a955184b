import { appendFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { harness, INVOICE, invoices, jsonLines, objectPrompt, readInvoice } from "./project.ts";

function reading(count, prompt = objectPrompt(), simulator = undefined) {
  const made = harness(prompt, invoices(count), simulator);
  made.simulator.respondWith(readInvoice);
  return made;
}

/** Stops a run after its third answer. */
function interrupted() {
  const controller = new AbortController();
  let answers = 0;
  return { concurrency: 1, signal: controller.signal, onAnswer: () => ++answers === 3 && controller.abort() };
}

test("the first case runs alone and warms the cache, and the rest keep to the concurrency and their order", async () => {
  const { simulator, run } = reading(9, objectPrompt({}, "Read the invoice with care. ".repeat(300)));
  const atOnce = [];
  let running = 0;
  simulator.respondWith(async (request) => {
    const nth = atOnce.push(++running);
    while (nth > 1 && Math.max(...atOnce) < 3) await sleep(5);
    await sleep(nth === 2 ? 50 : 0);
    running--;
    return readInvoice(request);
  });
  const { cases, summary } = await run({ concurrency: 3 });
  expect(atOnce.slice(0, 2)).toEqual([1, 1]);
  expect(Math.max(...atOnce)).toBe(3);
  expect(cases.map(({ id }) => id)).toEqual(invoices(9).map(({ id }) => id));
  expect(summary.cacheHitRate).toBeGreaterThan(0.8);
});

test("a refused key stops the run at its first call", async () => {
  const { run } = reading(9, objectPrompt(), new Simulator({ apiKey: "another" }));
  expect(await run()).toMatchObject({
    incomplete: expect.stringMatching(/^0 of 9 .*provider_auth_failed/),
    summary: { runs: 1 },
  });
});

test("an outage leaves the run incomplete, and the next run asks for that case alone", async () => {
  const { simulator, run } = reading(4);
  simulator.script(readInvoice, { error: { status: 529 } });
  expect(await run()).toMatchObject({
    incomplete: expect.stringMatching(/^3 of 4/),
    summary: { right: 3, lost: { error: 1 } },
  });
  expect(await run()).toMatchObject({ incomplete: null, summary: { right: 4, resumed: 3 } });
  expect(simulator.received).toBe(5);
});

test.each([false, true])(
  "the cost stays under its limit, and a higher limit goes on from there (batch: %s)",
  async (batch) => {
    const whole = (await reading(12).run({ batch })).summary.costUsd;
    const { simulator, run } = reading(12);
    const stopped = await run({ batch, maxCostUsd: whole / 2, concurrency: 12 });
    expect(stopped.incomplete).toMatch(/--max-cost/);
    expect(simulator.bill().costNano / 1e9).toBeLessThanOrEqual(whole / 2);
    expect(simulator.received).toBeGreaterThan(2);
    expect((await run({ batch, maxCostUsd: whole * 2 })).incomplete).toBeNull();
    expect(simulator.received).toBe(12);
  },
);

test("a long document is not started on what short ones cost", async () => {
  const cases = [...invoices(2), { document: "word ".repeat(100_000), expected: { total: null } }];
  const { simulator, run } = harness(objectPrompt(), cases);
  expect((await run({ maxCostUsd: 0.05 })).incomplete).toMatch(/^2 of 3/);
  expect(simulator.received).toBe(2);
});

describe("an interrupted run", () => {
  test("resumes without paying again, also after a write was cut short, and then starts anew", async () => {
    const { simulator, run, folder, path } = reading(6);
    expect((await run(interrupted())).incomplete).toMatch(/^3 of 6 .*interrupted/);
    appendFileSync(path(readdirSync(folder).find((name) => /^[0-9a-f]{16}\./.test(name))), '{"key":"ab');
    const { summary } = await run();
    expect(summary).toMatchObject({
      right: 6,
      resumed: 3,
      costUsd: expect.closeTo(simulator.bill().costNano / 1e9, 8),
    });
    expect(simulator.received).toBe(6);
    expect((await run()).summary.resumed).toBe(0);
  });

  test("reads back answers that are longer than a read", async () => {
    const { simulator, run } = harness(
      "Say.",
      invoices(4).map(({ id }) => ({ question: id, assert: { minLength: 70_000 } })),
    );
    simulator.respondWith(() => ({ text: "é".repeat(70_000), outputTokens: 9 }));
    const call = { maxTokens: 128_000 };
    await run({ call, ...interrupted() });
    expect((await run({ call })).summary).toMatchObject({ right: 4, resumed: 3 });
  });

  test("pays only for the new case when a row with no id is inserted, and samples equal rows apart", async () => {
    const [added, ...cases] = invoices(6).map(({ id, ...rest }) => rest);
    const { simulator, run, write } = harness(objectPrompt(), cases);
    await run(interrupted());
    write("golden.jsonl", jsonLines([added, cases[0], ...cases]));
    expect((await run()).summary.resumed).toBe(3);
    expect(simulator.received).toBe(7);
  });

  test("counts all that it spent against the limit, wherever its first open case is", async () => {
    const { simulator, run, write } = reading(6);
    const { costUsd } = (await run(interrupted())).summary;
    write("golden.jsonl", jsonLines(invoices(6).reverse()));
    expect((await run({ maxCostUsd: costUsd * 0.9 })).incomplete).toMatch(/--max-cost/);
    expect(simulator.received).toBe(3);
  });

  test("survives a trial with a limit", async () => {
    const { run } = reading(6);
    await run(interrupted());
    await run({ limit: 1 });
    expect((await run()).summary.resumed).toBe(3);
  });

  const withFirst = (change) =>
    jsonLines(invoices(6).map((one, index) => (index ? one : { ...one, ...change })));
  test.each([
    ["the prompt's text", { "p@v1.md": objectPrompt({}, "Read it twice.") }, {}, 0],
    [
      "the schema",
      {},
      { call: { output: { type: "object", schema: { ...INVOICE, description: "New" } } } },
      0,
    ],
    ["a Zod module", {}, { call: { schemaSource: "z.object({}).refine(stricter)" } }, 0],
    ["the model", {}, { call: { model: "claude-opus-5-6" } }, 0],
    ["the provider", {}, { provider: { simulated: false } }, 0],
    ["the provider's address", {}, { provider: { baseUrl: "http://127.0.0.1" } }, 0],
    ["nothing, with fresh", {}, { fresh: true }, 0],
    ["one document", { "golden.jsonl": withFirst({ document: "This invoice is 1." }) }, {}, 2],
    ["only a label", { "golden.jsonl": withFirst({ expected: { total: 77 } }) }, {}, 3],
  ])("after a change of %s reuses only what still holds", async (_, files, options, resumed) => {
    const { run, write } = reading(6);
    await run(interrupted());
    for (const [name, text] of Object.entries(files)) write(name, text);
    expect((await run(options)).summary.resumed).toBe(resumed);
  });
});

describe("a batch run", () => {
  test("scores the same at half the price", async () => {
    const [plain, batch] = [await reading(5).run(), await reading(5).run({ batch: true })];
    expect(batch.summary).toMatchObject({ right: 5, costUsd: expect.closeTo(plain.summary.costUsd / 2, 8) });
  });

  test("reads the prefix that its first case wrote", async () => {
    const { run } = reading(9, objectPrompt({}, "Read the invoice with care. ".repeat(300)));
    expect((await run({ batch: true })).summary.cacheHitRate).toBeGreaterThan(0.8);
  });

  test("that is interrupted is not paid for again without --batch, and is collected whatever the limit", async () => {
    let now = 0;
    const { simulator, run } = reading(5, objectPrompt(), new Simulator({ now: () => now, batchMs: 1000 }));
    const controller = new AbortController();
    const fetch = async (url, init) => {
      const response = await simulator.fetch(url, init);
      if (simulator.received < 5) now += 1000;
      else controller.abort();
      return response;
    };
    const { summary } = await run({ batch: true, signal: controller.signal, provider: { fetch } });
    now += 1000;
    await run({ batch: true, limit: 1 });
    await expect(run()).rejects.toThrow(/Add --batch to collect them/);
    expect((await run({ batch: true, maxCostUsd: 2 * summary.costUsd })).summary.right).toBe(5);
    expect(simulator.received).toBe(5);
  });

  test("that is interrupted collects its batches, repairs included, and sends nothing twice", async () => {
    let now = 0;
    const { simulator, run } = reading(4, objectPrompt(), new Simulator({ now: () => now, batchMs: 1000 }));
    simulator.script(readInvoice, "not JSON");
    const controller = new AbortController();
    // Time passes at each request, until the repair has been submitted.
    const fetch = async (url, init) => {
      const response = await simulator.fetch(url, init);
      if (simulator.received < 5) now += 1000;
      else controller.abort();
      return response;
    };
    expect((await run({ batch: true, signal: controller.signal, provider: { fetch } })).incomplete).toMatch(
      /^3 of 4/,
    );
    now += 1000;
    expect((await run({ batch: true })).summary).toMatchObject({ right: 4, resumed: 3, meanAttempts: 1.25 });
    expect(simulator.received).toBe(5);
  });
});
