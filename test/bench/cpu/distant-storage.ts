import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "markdown-table";
import { CONTENDERS, type Contender } from "./contenders.ts";
import { load } from "./load.ts";
import { percentile } from "./report.ts";

const STORAGE_MS = 100;
/** Longer than Preamble trusts what it holds of a key and a prompt. */
const IDLE_MS = 5500;
const ROWS = [
  { title: "A call under steady traffic", workload: "call", requests: 40, idleMs: 0 },
  { title: "A call after 5 idle seconds", workload: "call", requests: 5, idleMs: IDLE_MS },
  { title: "A new 400 KB document", workload: "document", requests: 20, idleMs: 0 },
];

async function medianMs(contender: Contender, { workload, requests, idleMs }): Promise<number> {
  await load(contender, workload, 3, 1);
  const times: number[] = [];
  while (times.length < requests) {
    await sleep(idleMs);
    const [{ totalMs }] = await load(contender, workload, 1, 1);
    times.push(totalMs);
  }
  return percentile(times);
}

/** What a caller far from the database waits, over a request sent straight to the provider. */
export async function reportDistantStorage(provider: string): Promise<string> {
  const direct = await CONTENDERS.direct(provider);
  const stateful = [
    await CONTENDERS.preamble(provider, STORAGE_MS),
    await CONTENDERS.handBuilt(provider, STORAGE_MS),
  ];
  try {
    const table = [[`Added p50 with ${STORAGE_MS} ms to storage, ms`, "Preamble", "Hand-built"]];
    for (const row of ROWS) {
      const base = await medianMs(direct, { ...row, idleMs: 0 });
      const added: string[] = [];
      for (const contender of stateful) added.push(((await medianMs(contender, row)) - base).toFixed(1));
      table.push([row.title, ...added]);
    }
    return markdownTable(table);
  } finally {
    for (const { worker } of stateful) await worker.stop();
  }
}
