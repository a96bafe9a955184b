import type { Queue } from "@cloudflare/workers-types";
import type { AlarmEvent } from "../contract/alarms.ts";
import type { PackedLesson } from "./lesson.ts";

/** What a call leaves behind. These go through the ledger's queue, in batches, to one consumer at a time. */
export type LedgerMessage =
  | { type: "run"; row: string; lesson?: PackedLesson }
  /** For a run whose row went to D1 directly. */
  | { type: "lesson"; lesson: PackedLesson };

/**
 * Other work that nobody waits for. A job has an invocation to itself, so it may be slow and make many queries.
 * It can be delivered twice, and to a later release than the one that sent it.
 */
export type Job =
  | { type: "webhook"; alarmId: string; event: AlarmEvent["type"] }
  | { type: "judge"; runId: string }
  /** Looks at a Message Batch, and records its requests if it has ended. */
  | { type: "batch"; id: string }
  /** Goes on with one part of the sweep, until the next scheduled sweep takes over. */
  | { type: "sweep"; part: string; until: number };

export type Message = (LedgerMessage | Job) & {
  /** How often it has been a dead letter. */
  replays?: number;
};

export interface Queues {
  LEDGER_QUEUE: Queue<Message>;
  JOB_QUEUE: Queue<Message>;
}

/** A queue takes 128,000 bytes, its own few included. */
const MAX_MESSAGE_BYTES = 127_000;

/** Anyone with the Cloudflare account can send a queue anything. A type that this release lacks is still a message. */
export function isMessage(body: Partial<Message> | null): boolean {
  return body?.type === "run" ? typeof body.row === "string" : typeof body?.type === "string";
}

export function isForLedger(message: Message): message is Message & LedgerMessage {
  return message.type === "run" || message.type === "lesson";
}

export function fitsQueue(message: Message): boolean {
  return new TextEncoder().encode(JSON.stringify(message)).length <= MAX_MESSAGE_BYTES;
}

/** Rejects if the queue refuses, as it does past the free plan's daily quota. */
export async function enqueue(queues: Queues, message: Message, delaySeconds?: number): Promise<void> {
  const queue = isForLedger(message) ? queues.LEDGER_QUEUE : queues.JOB_QUEUE;
  await queue.send(message, { contentType: "json", delaySeconds });
}
