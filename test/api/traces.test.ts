import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { RunSpans, readTraceparent } from "../../src/service/run-spans.ts";
import { Simulator } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { callers, secretsFor } from "../support/api.ts";
import { productionBundle, startMiniflare } from "../support/miniflare.ts";

const TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

/** Keeps the spans that the runtime reports, and gives up those that have ended. */
const COLLECTOR = `
  const spans = new Map();
  export default {
    tailStream: () => ({ event, spanContext }) => {
      if (event.type === "spanOpen") spans.set(event.spanId, { id: event.spanId, name: event.name, parent: spanContext.spanId });
      const span = spans.get(spanContext.spanId) ?? {};
      if (event.type === "attributes") for (const { name, value } of event.info) span[name] = typeof value === "bigint" ? Number(value) : value;
      if (event.type === "spanClose") span.ended = true;
    },
    fetch: () => Response.json([...spans.values()].filter((span) => span.ended)),
  };`;

const simulator = new Simulator();
let provider;
let worker;
let api;
beforeAll(async () => {
  provider = await serveSimulator(simulator);
  const vars = secretsFor(provider);
  const modules = [{ type: "ESModule", path: "tail.js", contents: COLLECTOR }];
  const tail = { name: "tail", modules, compatibilityDate: "2026-12-01" };
  worker = await startMiniflare((await productionBundle()).modules, vars, { tail });
  api = callers(worker.url, fetch);
});
afterAll(async () => {
  await worker?.runtime.dispose();
  await provider.close();
});

/** The newest run, its span, and the spans inside that. */
async function traced(path, body) {
  const headers = { traceparent: TRACEPARENT, "anthropic-version": "2026-10-21" };
  await (await api.send("POST", path, body, { headers })).text();
  const tail = await worker.runtime.getWorker("tail");
  return vi.waitFor(
    async () => {
      const [run] = (await api.client.runs.list()).data;
      const spans = await (await tail.fetch("http://tail.test")).json();
      const span = spans.findLast(({ name }) => name === "invoke_agent");
      expect(span["preamble.run.id"]).toBe(run.id);
      expect(seen).not.toContain(run.id);
      seen.push(run.id);
      return {
        run,
        span,
        attempts: spans.filter(({ parent, name }) => parent === span.id && /^chat /.test(name)),
      };
    },
    { timeout: 15_000 },
  );
}
const seen = [];

test.each([
  ["/v1/agents/default/generation", { prompt: "SECRET", userId: "SECRET" }],
  [
    "/v1/agents/default/sessions",
    { message: { id: "a", role: "user", parts: [{ type: "text", text: "SECRET" }] } },
  ],
  [
    "/v1/messages",
    {
      model: "claude-sonnet-5-6",
      max_tokens: 500,
      stream: true,
      messages: [{ role: "user", content: "SECRET" }],
    },
  ],
])("%s has a span for its run and its attempt, with no content", async (path, body) => {
  simulator.script("SECRET");
  const { run, span, attempts } = await traced(path, body);
  expect(run.traceparent).toBe(TRACEPARENT);
  expect(span).toMatchObject({ "gen_ai.agent.id": run.agentId, "preamble.cost_usd": run.costUsd });
  expect(attempts).toMatchObject([
    {
      name: "chat claude-sonnet-5-6",
      "gen_ai.provider.name": "anthropic",
      "gen_ai.usage.input_tokens": run.usage.inputTokens,
      "gen_ai.usage.output_tokens": run.usage.outputTokens,
    },
  ]);
  expect(JSON.stringify([span, attempts])).not.toContain("SECRET");
});

test("a repair is a second attempt, and a failure is named by its code", async () => {
  simulator.script({ json: {} }, { error: { status: 400, message: "SECRET" } });
  const output = {
    type: "object",
    schema: { type: "object", properties: { a: { type: "string" } }, required: ["a"] },
  };
  const { run, span, attempts } = await traced("/v1/agents/default/generation", { prompt: "Hi", output });
  expect(run.status).toBe("failed");
  expect([span, ...attempts].map((each) => each["error.type"])).toEqual([
    run.errorCode,
    undefined,
    run.errorCode,
  ]);
  expect(JSON.stringify([span, attempts])).not.toContain("SECRET");
});

test("a run that is not traced starts one span, and sets nothing on it", () => {
  const span = { isTraced: false, end: vi.fn() };
  const startSpan = vi.fn(() => span);
  const spans = new RunSpans({ startSpan });
  spans.startRun();
  expect(spans.startAttempt({})).toBeUndefined();
  spans.endRun({});
  expect([startSpan.mock.calls.length, span.end.mock.calls.length]).toEqual([1, 1]);
});

test.each([
  [`${TRACEPARENT}-more`, undefined],
  [`01${TRACEPARENT.slice(2)}-more`, `01${TRACEPARENT.slice(2)}`],
  [`ff${TRACEPARENT.slice(2)}`, undefined],
  [TRACEPARENT.toUpperCase(), undefined],
  [TRACEPARENT.replace(/\w{32}/, "0".repeat(32)), undefined],
  [TRACEPARENT.replace(/-\w{16}-/, `-${"0".repeat(16)}-`), undefined],
])("the traceparent %s is kept as %s", (header, kept) => {
  expect(readTraceparent(header)).toBe(kept);
});
