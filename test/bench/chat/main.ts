import { markdownTable } from "markdown-table";
import { Simulator } from "../../../src/simulator/index.ts";
import { deployment, SESSIONS, user, words } from "../../api/chat/rig.ts";
import { invocation } from "../../support/faults.ts";

const EARLY = 30;
const LATE = 1000;
/** History is cut every 13 turns, so each figure is a mean over whole cycles around its turn. */
const CYCLE = 13;
const CYCLES = 3;
const TARGET = 1.5;
const SETTINGS = { maxTokens: 400, budget: { window: 6800 } };
const LIMIT = 6060;

// One recorded reply answers every turn, so that the simulator's own work is not in the figures.
const simulator = new Simulator();
simulator.respondWith(() => words(60));
let recorded = "";
async function replay(url, init) {
  if (String(url).includes("count_tokens")) return Response.json({ input_tokens: LIMIT });
  recorded ||= await (await simulator.fetch(url, init)).text();
  return new Response(recorded, { headers: { "content-type": "text/event-stream" } });
}

const app = deployment({ simulator: { fetch: replay } });
await app.client.agents.update("default", { instructions: words(600) });

let trips = 0;
function newIsolate() {
  const stores = { DB: app.DB, KV: app.kv.location() };
  const count = (_name, operation) => {
    trips++;
    return operation();
  };
  const isolate = app.isolate(invocation(stores));
  // The ledger's queue is not part of a turn.
  isolate.ledger.record = async () => {};
  return { ...isolate, renew: () => Object.assign(isolate.env, invocation(stores, count)) };
}

async function turn(session, isolate) {
  const body = { message: user(`m${session.turns}`, words(40, `turn ${session.turns++}`)), ...SETTINGS };
  isolate.renew();
  await isolate.client.agents.get("default");
  const [tripsBefore, cpuBefore] = [trips, process.threadCpuUsage()];
  const { status, headers } = await isolate.call("POST", session.path, body);
  await isolate.idle();
  const { user: userCpu, system } = process.threadCpuUsage(cpuBefore);
  if (status > 201) throw new Error(`Turn ${session.turns} failed with ${status}.`);
  session.path = headers.get("location") ?? session.path;
  return { cpu: (userCpu + system) / 1000, trips: trips - tripsBefore };
}

const warm = newIsolate();
async function sessionAt(turns) {
  const session = { path: SESSIONS, turns: 0 };
  while (session.turns < turns) await turn(session, warm);
  return session;
}

/** The two sessions take turns, so that the machine's noise falls on both. */
async function compare(isolateFor) {
  const totals = [EARLY, LATE].map(() => ({ cpu: 0, trips: 0 }));
  const old = await sessionAt(LATE - Math.ceil((CYCLES * CYCLE) / 2));
  for (let cycle = 0; cycle < CYCLES; cycle++) {
    const sessions = [await sessionAt(EARLY - Math.ceil(CYCLE / 2)), old];
    for (let step = 0; step < CYCLE; step++) {
      for (const index of step % 2 ? [0, 1] : [1, 0]) {
        const cost = await turn(sessions[index], await isolateFor());
        totals[index].cpu += cost.cpu / (CYCLES * CYCLE);
        totals[index].trips += cost.trips / (CYCLES * CYCLE);
      }
    }
  }
  return totals;
}

const rows = [];
for (const [name, isolateFor] of [
  ["Warm isolate", () => warm],
  [
    "New isolate, history in KV",
    () =>
      app
        .settle()
        .then(() => app.settle())
        .then(newIsolate),
  ],
]) {
  const [early, late] = await compare(isolateFor);
  for (const [measure, label] of [
    ["cpu", "CPU, ms"],
    ["trips", "storage round trips"],
  ]) {
    const ratio = late[measure] / early[measure];
    rows.push([name, label, ...[early[measure], late[measure], ratio].map((value) => value.toFixed(2))]);
    if (ratio > TARGET) process.exitCode = 1;
  }
}
console.log(markdownTable([["Case", "Measure", `Turn ${EARLY}`, `Turn ${LATE}`, "Ratio"], ...rows]));
