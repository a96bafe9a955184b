import { setImmediate } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { logError } from "../../src/log.ts";
import { Simulator } from "../../src/simulator/index.ts";
import { ADMIN_KEY, PROVIDER_KEY } from "../support/api.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";

/** In every text that a caller or the model writes. Its second line passes for a stack frame. */
const CANARY = "canary\n    at canary (canary.js:1:1)";
const RUN = "/v1/agents/default/generation";
const CHAT = "/v1/agents/default/sessions";

function captureLogs() {
  const lines = [];
  for (const level of ["debug", "log", "info", "warn", "error"])
    vi.spyOn(console, level).mockImplementation((...parts) => lines.push(parts.join(" ")));
  return lines;
}

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test("failures of the provider and of storage are logged as JSON, with no key and nothing that a caller wrote", async () => {
  const lines = captureLogs();
  const [DB, KV, simulator] = [memoryD1(), lazyKv().location(), new Simulator()];
  let garbled;
  const fetch = (...request) => garbled?.() ?? simulator.fetch(...request);
  const { send, call, newAccount, idle, queues } = startIsolate(
    { DB, KV },
    { simulator: { fetch }, vars: { PREAMBLE_PROVIDER_RETRIES: "0" } },
  );
  const { key } = await newAccount();
  await call("PATCH", "/v1/account", { keepText: true }, { key });
  await call("POST", "/v1/prompts", { name: "p", system: CANARY, template: "{{a}}" }, { key });
  const common = {
    documents: [{ id: "canary.pdf", text: CANARY }],
    metadata: { canary: CANARY },
    userId: "canary@example.com",
  };
  const requests = [
    [RUN, { ...common, promptId: "p", variables: { a: CANARY } }],
    [
      RUN,
      {
        ...common,
        prompt: CANARY,
        output: { type: "object", schema: { properties: { a: { const: CANARY } } } },
      },
    ],
    [CHAT, { ...common, message: { id: "canary", role: "user", parts: [{ type: "text", text: CANARY }] } }],
    ["/v1/agents", { name: "canary", instructions: CANARY }],
    [RUN, `{"prompt": ${CANARY}`],
  ];

  async function sendAll() {
    for (const [path, body] of requests)
      for (const accept of ["application/json", "text/event-stream", "text/plain"])
        await (await send("POST", path, body, { key, headers: { accept } })).text().catch(() => {});
  }

  const quoted = `${CANARY} ${PROVIDER_KEY} ${key}`;
  const errors = [400, 401, 500, 529].map((status) => ({ error: { status, message: quoted } }));
  const cuts = ["error", "close", "drop"].map((fault) => ({ fault, text: CANARY }));
  for (const step of [...errors, ...cuts, { refusal: { explanation: CANARY } }, { text: CANARY }]) {
    simulator.respondWith(() => step);
    await sendAll();
  }
  for (garbled of [
    async () => new Response(`data: ${CANARY}\n\n`),
    () => Promise.reject(new TypeError(quoted)),
  ])
    await sendAll();
  garbled = undefined;

  await idle();

  // Storage is tried again for 20 seconds before a row is given up and logged.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  const { batch } = DB;
  queues.refusing = true;
  KV.put = (_key, value) => Promise.reject(new Error(`KV PUT failed: 400 Invalid value "${value}"`));
  for (const prefix of ["D1_TYPE_ERROR: Type 'object' not supported for value", "Unexpected"]) {
    DB.batch = (statements) =>
      statements.some(({ sql }) => /INSERT INTO (runs|turns|agents)/.test(sql))
        ? Promise.reject(new Error(`${prefix} '${statements.flatMap(({ values }) => values)}'`))
        : batch(statements);
    const finished = sendAll().then(idle);
    while ((await Promise.race([finished, setImmediate("running")])) === "running")
      await vi.advanceTimersByTimeAsync(500);
  }

  const events = new Set(lines.map((line) => JSON.parse(line).event));
  expect([...events]).toEqual(
    expect.arrayContaining([
      "request_failed",
      "ledger_write_failed",
      "queue_refused",
      "ledger_kv_failed",
      "ledger_run_stranded",
    ]),
  );
  const secret = new RegExp(`canary|${ADMIN_KEY}|${PROVIDER_KEY}|${key}`);
  expect(lines.filter((line) => secret.test(line)).slice(0, 3)).toEqual([]);
});

test("an error is logged by its kind and place, also when its message was changed", () => {
  const lines = captureLogs();
  const changed = new Error(CANARY);
  changed.stack = String(changed.stack);
  changed.message = "Other words";
  for (const error of [new SyntaxError(CANARY), changed, CANARY]) logError("failed", error);

  expect(lines.join()).not.toMatch(/canary/);
  expect(JSON.parse(lines[0])).toMatchObject({
    error: "SyntaxError",
    frames: expect.arrayContaining([expect.stringContaining("logs.test.ts")]),
  });
});
