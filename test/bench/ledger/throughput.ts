import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "markdown-table";
import pMap from "p-map";
import { Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";

const CALLERS = 32;
const TURNS_A_SESSION = 5;
const BACKLOG = 10_000;

/** Sends calls, and then chat turns, through the production bundle as fast as it answers, and prints what they took. */
export async function showThroughput(count) {
  const simulator = new Simulator({ logLimit: 0 });
  simulator.respondWith(() => "A short answer.");
  const provider = await serveSimulator(simulator);
  const contents = readFileSync(new URL("metered-worker.js", import.meta.url), "utf8");
  const modules = [{ type: "ESModule", path: "entry.js", contents }, ...(await productionBundle()).modules];
  const { runtime, url, DB } = await startMiniflare(modules, {
    PREAMBLE_ADMIN_KEY: ADMIN_KEY,
    ANTHROPIC_API_KEY: PROVIDER_KEY,
    ANTHROPIC_BASE_URL: provider.url,
  });
  const { client, call } = callers(url, fetch);

  /** The meter's reading for `work`, once the queue has delivered a message for each of its runs. */
  async function measure(runs, work) {
    await call("POST", "/bench/reset");
    const startedAt = performance.now();
    await work();
    const seconds = (performance.now() - startedAt) / 1000;
    for (let polls = 0; polls < 600; polls++) {
      const { body: meter } = await call("GET", "/bench/meter");
      if (meter.lagsMs.length >= runs) return { ...meter, seconds };
      await sleep(200);
    }
    throw new Error("The queue did not deliver every run.");
  }
  const many = (length, each) => pMap(Array.from({ length }).keys(), each, { concurrency: CALLERS });
  const request = (n) => ({ promptId: "bench", variables: { n: String(n) }, userId: `user-${n % 200}` });
  async function converse(n) {
    let sessionId;
    for (let turn = 0; turn < TURNS_A_SESSION; turn++)
      ({ sessionId } = await (await client.chat({ ...request(n), sessionId })).result);
  }

  try {
    await client.prompts.create({
      name: "bench",
      system: "Answer every call. ".repeat(300),
      template: "{{n}}",
    });
    await measure(200, () => many(200, (n) => client.generate(request(n))));
    const calls = await measure(count, () => many(count, (n) => client.generate(request(n))));
    const turns = await measure(count, () => many(count / TURNS_A_SESSION, converse));
    const backlog = await measure(BACKLOG, () => call("POST", "/bench/backlog", BACKLOG));
    const written = await DB.prepare("SELECT count(*) AS n FROM runs").first("n");
    if (written !== 200 + 2 * count + BACKLOG) throw new Error(`The ledger holds ${written} runs.`);

    const lag = ({ lagsMs }, share) =>
      lagsMs.toSorted((a, b) => a - b)[Math.floor(share * (lagsMs.length - 1))];
    const figures = {
      "A second": (meter) => (count / meter.seconds).toFixed(0),
      "D1 queries each": (meter) => (meter.queries / count).toFixed(2),
      "D1's own time each, ms": (meter) => (meter.d1Ms / count).toFixed(2),
      "D1 rows written each": (meter) => (meter.rowsWritten / count).toFixed(1),
      "KV writes each": (meter) => (meter.kvWrites / count).toFixed(1),
      "Queue messages each": (meter) => (meter.messages / count).toFixed(1),
      "Bytes a message": (meter) => (meter.bytes / meter.messages).toFixed(0),
      "From queue to D1, ms: median, 99th percentile": (meter) => `${lag(meter, 0.5)}, ${lag(meter, 0.99)}`,
    };
    const rows = Object.entries(figures).map(([name, figure]) => [name, figure(calls), figure(turns)]);
    console.log(`${markdownTable([["", "Calls", "Chat turns"], ...rows])}\n`);
    const rate = (1000 * BACKLOG) / backlog.consumerMs;
    console.log(
      `The consumer wrote a backlog at ${rate.toFixed(0)} runs a second, in ${backlog.queries} queries.\n`,
    );
  } finally {
    await runtime.dispose();
    await provider.close();
  }
}
