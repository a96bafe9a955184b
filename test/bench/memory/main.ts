import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "markdown-table";
import { JSON_LINES } from "../../../src/contract/transfer-file.ts";
import { Gate, Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";
import { inspect, setEngineFlags } from "../soak/inspector.ts";
import { MESSAGES, REQUESTS, STORED_PROMPT } from "./requests.ts";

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

/** Its account has a tag and a stored prompt, so the body is edited, and its limit has the body priced. */
async function dearestMessagesKey(url) {
  const { client, newAccount } = callers(url, fetch);
  const account = await newAccount();
  await account.client.prompts.create(STORED_PROMPT);
  const limited = { name: "Limited", accountId: account.id, scopes: ["messages"], monthlyLimitUsd: 1000 };
  return (await client.keys.create(limited)).key;
}

/** Gives `work` a function that sends the request, once any earlier turns are in its session. No body means an export. */
async function onFreshWorker(flags, { path, body, earlier = [] }, work) {
  setEngineFlags(...flags);
  const options = { inspectorPort: 0, handleStructuredLogs() {} };
  const { runtime, url } = await startMiniflare(modules, bindings, options);
  const heap = await inspect(runtime);
  const key = path === MESSAGES ? await dearestMessagesKey(url) : undefined;
  const post = (to, json, step = {}) => {
    simulator.respondWith(() => ({ ...ANSWER, ...step }));
    if (to === MESSAGES)
      return callers(url, fetch).call("POST", to, json, {
        key,
        headers: { "anthropic-version": "2026-10-21" },
      });
    const headers = to.startsWith("/v1/import") ? { "content-type": JSON_LINES } : {};
    return callers(url, fetch).call("POST", to, json, { headers });
  };
  async function exportAll() {
    const pages = callers(url, fetch).client.transfer.export();
    await Array.fromAsync(pages, (page) => page.length);
    return { status: 200 };
  }
  // A small request, and a pause for the ledger, leave nothing of the one before.
  async function atRest() {
    await post("/v1/agents/default/generation", { prompt: "Hello" });
    await sleep(500);
    return heap.live();
  }
  try {
    let target = path;
    for (const { step, ...turn } of earlier)
      target = (await post(target, turn, step)).headers.get("location") ?? target;
    const send = async (step) => (await (body ? post(target, body, step) : exportAll())).status;
    return await work({ send, heap, atRest, idle: await atRest() });
  } finally {
    heap.close();
    await runtime.dispose();
  }
}

/** `held` stays while the model writes, so it is what concurrent requests add up. `left` stays afterwards. */
async function measure(request) {
  const allocated = await onFreshWorker(ROOMY, request, async ({ send, heap, idle }) => {
    await send();
    return (await heap.used()) - idle;
  });
  const capped = await onFreshWorker(CAPPED, request, async ({ send, heap, atRest, idle }) => {
    const gate = new Gate();
    const answered = send({ gate });
    const held = await Promise.race([gate.reached.then(heap.live), answered.then(() => idle)]);
    gate.open();
    return { status: await answered, held: held - idle, left: (await atRest()) - idle };
  }).catch(() => ({ status: "out of memory" }));
  return { allocated, ...capped };
}

const only = new RegExp(process.argv[2] ?? "");
const rows = [];
for (const [name, path, body, earlier] of REQUESTS.filter(([name]) => only.test(name))) {
  const { status, allocated, held, left } = await measure({
    path,
    body: JSON.stringify(body()),
    earlier: earlier?.(),
  });
  rows.push([name, String(status), ...[allocated, held, left].map((megabytes) => megabytes?.toFixed(1))]);
  if (!(status < 500)) process.exitCode = 1;
}
const idle = await onFreshWorker(CAPPED, {}, ({ idle }) => idle);
await provider.close();
console.log(
  markdownTable([["Request", `In a ${HEAP_MEGABYTES} MB heap`, "Allocated", "Held", "Left"], ...rows]),
);
console.log(`\nFigures are megabytes above the ${idle.toFixed(1)} of an idle Worker.`);
