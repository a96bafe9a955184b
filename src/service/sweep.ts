import { logError } from "../log.ts";
import { checkBatches } from "../store/batches/checks.ts";
import { finishErasures } from "../store/erasure/steps.ts";
import { queueJudgements } from "../store/judges/sample.ts";
import { expireAnswers } from "../store/kept-answers.ts";
import { LEDGER_SWEEP } from "../store/ledger/sweep.ts";
import { enqueue, type Job } from "../store/queue.ts";
import { SESSION_SWEEP } from "../store/sessions/sweep.ts";
import type { Bindings } from "./isolate.ts";
import { readSettings, type Settings } from "./settings.ts";

type SweepJob = Extract<Job, { type: "sweep" }>;

/** Does a bounded step of its work, and returns true if more is left. */
type Part = (env: Bindings, now: number, settings: Settings) => Promise<boolean>;

/** One step of each must together fit an invocation's 50 D1 queries and 1,000 KV operations. */
const PARTS: Record<string, Part> = {
  ...LEDGER_SWEEP,
  ...SESSION_SWEEP,
  queueJudgements,
  finishErasures,
  checkBatches,
  expireAnswers,
};
const EVERY_MS = 60_000;

/** The scheduled work. One part failing does not stop the others, and still fails the invocation. */
export async function sweep(env: Bindings, now: number): Promise<void> {
  const outcomes = await Promise.all(
    Object.keys(PARTS).map((part) => sweepPart(env, { type: "sweep", part, until: now + EVERY_MS }, now)),
  );
  if (outcomes.includes(false)) throw new Error("The sweep failed. The lines before this one say where.");
}

/** Starts one part without waiting for the schedule. If the queue refuses, the next sweep does the work. */
export async function startSweepPart(env: Bindings, part: string, now: number): Promise<void> {
  await enqueue(env, { type: "sweep", part, until: now + EVERY_MS }).catch((error) =>
    logError("queue_refused", error, { type: "sweep" }),
  );
}

/** Takes one step, and queues the next if there is one. False if it failed: the next sweep then tries again. */
export async function sweepPart(env: Bindings, job: SweepJob, now: number): Promise<boolean> {
  if (now >= job.until) return true;
  const settings = readSettings(env);
  try {
    if (await PARTS[job.part]?.(env, now, settings)) await enqueue(env, job);
    return true;
  } catch (error) {
    logError("sweep_failed", error, { part: job.part });
    return false;
  }
}
