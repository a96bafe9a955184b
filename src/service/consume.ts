import type { Message as Delivery, MessageBatch } from "@cloudflare/workers-types";
import { logError } from "../log.ts";
import { insertApart } from "../store/ledger/insert.ts";
import {
  enqueue,
  isForLedger,
  isMessage,
  type Job,
  type LedgerMessage,
  type Message,
} from "../store/queue.ts";
import { learnFromRuns } from "../store/reuse.ts";
import { type Bindings, Isolate } from "./isolate.ts";
import { runJob } from "./jobs.ts";

/** Of an invocation's 50, for rows on their first delivery and for the others. Learning takes two more. */
const QUERIES = { fresh: 32, retried: 16 };

/** Seconds to wait after the nth failure. A message and all its retries end within the free plan's 24 hours. */
const WAIT = {
  row: (failures: number): number => Math.min(2 ** failures, 600),
  job: (failures: number): number => Math.min(60 * 5 ** (failures - 1), 40_000),
  deadLetter: (failures: number): number => Math.min(300 * 2 ** failures, 21_600),
};
/** About a week, for a row. */
const MAX_REPLAYS = 32;

/** Handles a batch from any of the queues. Each message succeeds or is retried by itself. */
export async function consume(
  batch: MessageBatch<Message>,
  env: Bindings,
  now: number,
  isolate = new Isolate(),
): Promise<void> {
  const messages = batch.messages.filter(({ body }) => isMessage(body));
  if (messages.length < batch.messages.length)
    logError("message_unreadable", undefined, { queue: batch.queue });
  const deliveries = batch.queue.includes("dead-letters") ? await replay(env, messages) : messages;
  const forLedger = deliveries.filter((each): each is Delivery<LedgerMessage> => isForLedger(each.body));
  const jobs = deliveries.filter((each): each is Delivery<Job> => !isForLedger(each.body));
  await writeLedger(env, forLedger, now);
  for (const delivery of jobs) {
    const isDone = await runJob(env, delivery.body, now, isolate).catch((error) =>
      logError("job_failed", error, { type: delivery.body.type }),
    );
    if (!isDone) delivery.retry({ delaySeconds: WAIT.job(delivery.attempts) });
  }
}

async function writeLedger(
  { DB }: Bindings,
  deliveries: Delivery<LedgerMessage>[],
  now: number,
): Promise<void> {
  const rowsOf = (some: typeof deliveries): string[] =>
    some.flatMap(({ body }) => (body.type === "run" ? body.row : []));
  // Rows that have failed before go apart and last, so that they cannot use up the queries of new ones.
  const { fresh = [], retried = [] } = Object.groupBy(deliveries, ({ attempts }) =>
    attempts > 1 ? "retried" : "fresh",
  );
  const unwritten = new Set([
    ...(await insertApart(DB, rowsOf(fresh), QUERIES.fresh)),
    ...(await insertApart(DB, rowsOf(retried), QUERIES.retried)),
  ]);
  const { failed = [], written = [] } = Object.groupBy(deliveries, ({ body }) =>
    body.type === "run" && unwritten.has(body.row) ? "failed" : "written",
  );
  for (const delivery of failed) delivery.retry({ delaySeconds: WAIT.row(delivery.attempts) });
  // Acknowledged before learning, so that nothing there can bring them back.
  for (const delivery of written) delivery.ack();
  const lessons = written.flatMap(({ body }) => body.lesson ?? []);
  await learnFromRuns(DB, lessons, now).catch((error) => logError("planner_update_failed", error));
}

/** Sends each dead letter to its queue as a new message, which restarts its lifetime. Returns those that were refused. */
async function replay(env: Bindings, letters: Delivery<Message>[]): Promise<Delivery<Message>[]> {
  const refused: Delivery<Message>[] = [];
  for (const letter of letters) {
    const { replays = 0, type } = letter.body;
    const isLast = replays >= MAX_REPLAYS;
    logError(isLast ? "dead_letter_dropped" : "dead_letter", undefined, {
      type,
      replays,
      runId: runIdOf(letter.body),
    });
    if (isLast) continue;
    await enqueue(env, { ...letter.body, replays: replays + 1 }, WAIT.deadLetter(replays)).catch(() =>
      refused.push(letter),
    );
  }
  return refused;
}

function runIdOf(message: Message): string | undefined {
  return message.type === "run" ? /"id":"(turn_\w+)"/.exec(message.row)?.[1] : undefined;
}
