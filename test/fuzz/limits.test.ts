import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { describe, expect, test } from "vitest";
import { readSettings } from "../../src/service/settings.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";
import { lazyKv } from "../support/kv.ts";
import { APPROXIMATE, EXACT } from "./limit-probes.ts";
import { rowReader } from "./stored-rows.ts";

const PREVIEW = "/v1/agents/default/preview";
const page = readFileSync(new URL("../../docs/reference/limits.md", import.meta.url), "utf8");
const refusals = Array.from(
  page.matchAll(/^\| (.+) \| ([\d,]+) \| (4\d\d) `(\w+)` \|$/gm),
  ([, what, limit, status, code]) => {
    return { what, limit: Number(limit.replaceAll(",", "")), status: Number(status), code };
  },
);

const deploy = (vars) => startIsolate({ DB: memoryD1(), KV: lazyKv().location() }, { vars });

describe("the table of limits", () => {
  const probes = { ...EXACT, ...APPROXIMATE };
  const [[rate], others] = [true, false].map((is) =>
    refusals.filter(({ what }) => what.startsWith("Requests a minute") === is),
  );

  test.each(others)("$what: $limit", async ({ what, limit, status, code }) => {
    const name = Object.keys(probes).findLast((start) => what.startsWith(start));
    const namesLimit = new RegExp(`(?<![\\d,])(${limit}|${limit.toLocaleString("en-US")})(?!,?\\d)`);
    async function use(amount) {
      const app = deploy();
      const { call, env, simulator } = app;
      const request = await probes[name](amount, call, app);
      const readRows = await rowReader(env.DB);
      const before = await readRows();
      const { status, body } = await call(...request);
      return {
        status,
        ...body.error,
        stored: !isDeepStrictEqual(await readRows(), before),
        modelCalls: simulator.received,
      };
    }

    const [within, beyond] = name in EXACT ? [limit, limit + 1] : [limit / 2, limit * 1.2];
    expect((await use(within)).message ?? "").not.toMatch(namesLimit);
    expect(await use(beyond)).toMatchObject({
      status,
      code,
      message: expect.stringMatching(namesLimit),
      stored: false,
      modelCalls: 0,
    });
  });

  test("has a row for every probe", () => {
    expect(Object.keys(probes).filter((name) => !refusals.some(({ what }) => what.startsWith(name)))).toEqual(
      [],
    );
  });

  test("gives the default rate, and a lower one is enforced", async () => {
    expect(readSettings({}).requestsPerMinute).toBe(rate.limit);
    const { call } = deploy({ PREAMBLE_REQUESTS_PER_MINUTE: "1" });
    expect((await call("GET", "/v1/models")).status).toBe(200);
    expect(await call("GET", "/v1/models")).toMatchObject({
      status: rate.status,
      body: { error: { code: rate.code } },
    });
  });
});

describe("a body", () => {
  function endless() {
    const body = new ReadableStream({
      pull(stream) {
        stream.enqueue(new Uint8Array(2 ** 20).fill(32));
        body.mebibytes++;
      },
    });
    return Object.assign(body, { mebibytes: 0 });
  }
  const post = (body, options) => deploy().call("POST", PREVIEW, {}, { body, duplex: "half", ...options });

  test.each([
    ["declares too great a length", { "content-length": "99999999" }, ADMIN_KEY, 413, 0],
    ["never ends", { "transfer-encoding": "chunked" }, ADMIN_KEY, 413, 16],
    ["is large and comes with a wrong key", { "content-length": "9999999" }, "wrong", 401, 0],
  ])("that %s is read no further than it must be", async (_, headers, key, status, mebibytes) => {
    const body = endless();
    expect((await post(body, { headers, key })).status).toBe(status);
    // Streams read a chunk or two ahead.
    expect(body.mebibytes).toBeLessThanOrEqual(mebibytes + 3);
  });

  test.each([
    ["in Latin-1", Buffer.from('{"prompt":"café"}', "latin1"), /not UTF-8/],
    ["with a trailing comma", '{"prompt":"a",}', /not valid JSON at position 14/],
    ["that is empty", "", /not valid JSON/],
    [
      "that breaks off",
      new ReadableStream({ pull: (stream) => stream.error(new Error("Reset")) }),
      /broke off/,
    ],
  ])("%s is refused with its cause", async (_, body, message) => {
    expect(await post(body)).toMatchObject({
      status: 400,
      body: { error: { code: "invalid_request", message: expect.stringMatching(message) } },
    });
  });

  test("may begin with a byte-order mark, and hold any number of commas in its text", async () => {
    expect((await post(`\ufeff${JSON.stringify({ prompt: '\\",'.repeat(150_000) })}`)).status).toBe(200);
  });
});

test.each([
  [
    "a budget of 1,000 long names",
    {
      budget: { window: 17_000 },
      documents: Array.from({ length: 1000 }, (_, at) => ({
        id: `${at}`.padEnd(200, "中"),
        text: "a",
        trimmable: false,
      })),
    },
  ],
  [
    "20 long unknown fields",
    Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`${at}`.padEnd(5000, "\u0001"), 1])),
  ],
  [
    "a long keyword in a schema",
    { output: { type: "object", schema: { properties: { ["中".repeat(50_000)]: 7 } } } },
  ],
])("an error about %s stays under 64 KiB", async (_, body) => {
  const response = await deploy().send("POST", PREVIEW, { prompt: "Hello", ...body });
  const text = await response.text();
  expect(response.status).toBe(400);
  expect(JSON.parse(text).error.details.shortened).toBe(true);
  expect(Buffer.byteLength(text)).toBeLessThan(64 * 1024);
});
