import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "markdown-table";
import { Gate, Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";
import { inspect, setEngineFlags } from "../soak/inspector.ts";
import { REQUESTS } from "./requests.ts";

/** A Worker's 128 MB, less the young generation and the buffer that holds a full body. */
const HEAP_MEGABYTES = 100;
const CAPPED = [`--max-old-space-size=${HEAP_MEGABYTES}`, "--max-semi-space-size=4"];
/** So much room that nothing is collected, which makes the heap after a request no less than its peak. */
const ROOMY = ["--initial-old-space-size=1500", "--min-semi-space-size=512", "--max-semi-space-size=512"];
const ANSWER = { json: { a: "thirty", citations: [{ field: "a", quote: "within thirty (30) days" }] } };

const { modules } = await productionBundle();
const simulator = new Simulator({ logLimit: 0 });
const provider = await serveSimulator(simulator);
const bindings = {
  PREAMBLE_ADMIN_KEY: ADMIN_KEY,
  ANTHROPIC_API_KEY: PROVIDER_KEY,
  ANTHROPIC_BASE_URL: provider.url,
};

async function onFreshWorker(flags, work) {
  setEngineFlags(...flags);
  const options = { inspectorPort: 0, handleStructuredLogs() {} };
  const { runtime, url } = await startMiniflare(modules, bindings, options);
  const heap = await inspect(runtime);
  const post = async (route, body, step = {}) => {
    simulator.respondWith(() => ({ ...ANSWER, ...step }));
    return (await callers(url, fetch).call("POST", `/v1/agents/default/${route}`, body)).status;
  };
  try {
    await post("generation", { prompt: "Hello" });
    return await work(post, heap, await heap.live());
  } finally {
    heap.close();
    await runtime.dispose();
  }
}

/** `held` stays while the model writes, so it is what concurrent requests add up. `left` stays afterwards. */
async function measure(route, body) {
  const allocated = await onFreshWorker(ROOMY, async (post, heap, idle) => {
    await post(route, body);
    return (await heap.used()) - idle;
  });
  const capped = await onFreshWorker(CAPPED, async (post, heap, idle) => {
    const gate = new Gate();
    const answered = post(route, body, { gate });
    const held = await Promise.race([gate.reached.then(heap.live), answered.then(() => idle)]);
    gate.open();
    const status = await answered;
    await post("generation", { prompt: "Hello" });
    await sleep(500);
    return { status, held: held - idle, left: (await heap.live()) - idle };
  }).catch(() => ({ status: "out of memory" }));
  return { allocated, ...capped };
}

const only = new RegExp(process.argv[2] ?? "");
const rows = [];
for (const [name, route, body] of REQUESTS.filter(([name]) => only.test(name))) {
  const { status, allocated, held, left } = await measure(route, JSON.stringify(body()));
  rows.push([name, String(status), ...[allocated, held, left].map((megabytes) => megabytes?.toFixed(1))]);
  if (!(status < 500)) process.exitCode = 1;
}
const idle = await onFreshWorker(CAPPED, (_post, _heap, idle) => idle);
await provider.close();
console.log(
  markdownTable([["Request", `In a ${HEAP_MEGABYTES} MB heap`, "Allocated", "Held", "Left"], ...rows]),
);
console.log(`\nFigures are megabytes above the ${idle.toFixed(1)} of an idle Worker.`);
