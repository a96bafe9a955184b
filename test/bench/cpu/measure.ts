import { setTimeout as sleep } from "node:timers/promises";
import type { Contender } from "./contenders.ts";
import { load, type Timing } from "./load.ts";
import { WORKLOADS } from "./workloads.ts";

const CALLERS = 8;
const REQUESTS_ALONE = 200;
/** Until V8 has compiled the path of a call and of a stream, which every workload shares. */
const WARM_UP = { call: 5000, stream: 96 };
const WARM_UP_ROUNDS = { document: 2, messagesAgent: 4 };
/** Longer than the ledger holds a row, so that what a Worker does after it has answered is counted. */
const SETTLE_MS = 600;

export interface Samples {
  /** One for each round. */
  cpuMs: number[];
  perSecond: number[];
  /** One for each request that was sent alone. */
  alone: Timing[];
  /** Warm-up included. */
  sent: number;
}

/** Returns how many requests each contender got. */
export async function warmUp(contenders: Record<string, Contender>): Promise<number> {
  for (const contender of Object.values(contenders)) {
    for (const [name, count] of Object.entries(WARM_UP)) await load(contender, name, count, CALLERS);
  }
  return WARM_UP.call + WARM_UP.stream;
}

/** Each round gives every contender a turn, starting from the next one, so that a noisy moment is shared. */
export async function measure(
  contenders: Record<string, Contender>,
  name: string,
  { rounds, latency }: { rounds: number; latency: boolean },
): Promise<Record<string, Samples>> {
  const { requests } = WORKLOADS[name];
  const entries = Object.entries(contenders).map(([who, contender]) => {
    return { who, contender, samples: { cpuMs: [], perSecond: [], alone: [], sent: 0 } };
  });
  const send = ({ contender, samples }, count: number, width: number): Promise<Timing[]> => {
    samples.sent += count;
    return load(contender, name, count, width);
  };
  const cpuNow = () => entries.map(({ contender }) => contender.worker?.cpuMs() ?? 0);

  for (const entry of entries) await send(entry, requests * (WARM_UP_ROUNDS[name] ?? 1), CALLERS);
  await sleep(SETTLE_MS);
  for (let round = 0; round < rounds; round++) {
    const before = cpuNow();
    for (const turn of entries.keys()) {
      const entry = entries[(round + turn) % entries.length];
      const start = performance.now();
      await send(entry, requests, CALLERS);
      entry.samples.perSecond.push((requests * 1000) / (performance.now() - start));
    }
    await sleep(SETTLE_MS);
    for (const [index, now] of cpuNow().entries())
      entries[index].samples.cpuMs.push((now - before[index]) / requests);
  }

  const alone = latency ? REQUESTS_ALONE : 0;
  for (let sent = 0; sent < alone; sent += 10) {
    for (const entry of entries) entry.samples.alone.push(...(await send(entry, 10, 1)));
  }
  await sleep(SETTLE_MS);
  return Object.fromEntries(entries.map(({ who, samples }) => [who, samples]));
}
