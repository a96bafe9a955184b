import type { StoredSetup, StoredTurn } from "../../contract/sessions-stored.ts";
import {
  type Load,
  MAX_HISTORY_BYTES,
  turnsOverLimits,
  weightOf,
} from "../../core/compose/history/limits.ts";
import type { RunResult, ToolCall } from "../../core/result/result.ts";
import { Bodies, type BodyRef, inGroups, type Stores } from "./bodies.ts";
import type { OpenedSession } from "./open.ts";

export type Loaded<Value> = BodyRef & { value: Value };

/** What later turns need of a stored one. The rest, such as a tool's untrimmed result, is for the transcript. */
export type RecalledTurn = Omit<StoredTurn, "toolResults" | "answer"> & {
  answer: { result: Pick<RunResult, "stopReason" | "toolCalls"> };
};

/** What a session brings to its next turn. */
export interface History {
  /** Absent for a first turn, and for one that refreshes the prefix. */
  setup: Loaded<StoredSetup> | undefined;
  turns: Loaded<RecalledTurn>[];
  /** How many older turns are not in `turns`. */
  leftOut: number;
  /** How many of those were still sent last turn, and no longer fit the limits. */
  overLimits: number;
  /** The last answer's tool calls, even if that turn has just been left out. */
  openCalls: ToolCall[];
}

type Held = ReadonlyMap<string, object>;
type Read = Pick<History, "setup" | "turns">;

/** Reads the turns that earlier trims kept, less the oldest if they and `next` would not fit one request. */
export async function readHistory(
  stores: Stores,
  opened: OpenedSession,
  held: Held,
  { next, refresh }: { next: Load; refresh: boolean },
): Promise<History> {
  const { past } = opened;
  const setupRef = refresh ? undefined : opened.setup;
  const isLight = past.reduce((sum, { bytes }) => sum + bytes, 0) <= MAX_HISTORY_BYTES;
  const { setup, turns } = isLight
    ? await readAtOnce(stores.KV, opened, setupRef, held)
    : await readNewest(stores, past, setupRef, held);

  const unread = past.length - turns.length;
  const loads = past.map(({ bytes, images, large_images: largeImages }, index) => {
    return { turns: 1, bytes: turns[index - unread]?.bytes ?? bytes, images, largeImages };
  });
  const overLimits = turnsOverLimits(loads, next);
  const kept = turns.slice(Math.max(0, overLimits - unread));
  return {
    setup,
    turns: kept,
    leftOut: (past.at(-1)?.seq ?? 0) - kept.length,
    overLimits,
    openCalls: turns.at(-1)?.value.answer.result.toolCalls ?? [],
  };
}

async function readAtOnce(
  kv: KVNamespace,
  { past, inD1 }: OpenedSession,
  setup: BodyRef | undefined,
  held: Held,
): Promise<Read> {
  const bodies = await Bodies.load(kv, setup ? [setup, ...past] : past, inD1, held);
  return {
    setup: setup && { ...setup, value: bodies.get(setup.id) },
    turns: past.map(({ id, hash, bytes }) => ({ id, hash, bytes, value: bodies.get(id) })),
  };
}

/**
 * For turns that are too large, as stored, to hold at once. It goes back a few megabytes at a time, keeps only
 * what a request would send, and stops once that is over the limit.
 */
async function readNewest(
  stores: Stores,
  past: BodyRef[],
  setup: BodyRef | undefined,
  held: Held,
): Promise<Read> {
  const turns: Loaded<RecalledTurn>[] = [];
  let total = 0;
  for (const group of inGroups(past.toReversed(), Infinity)) {
    if (total > MAX_HISTORY_BYTES && turns.length > 1) break;
    const bodies = await Bodies.read(stores, group, held);
    for (const { id, hash, bytes: stored } of group) {
      const value = recall(bodies.get(id));
      const bytes = weightOf({ stored, sent: new Blob([JSON.stringify(value.blocks)]).size });
      turns.push({ id, hash, bytes, value });
      total += bytes;
    }
  }
  return {
    setup: setup && { ...setup, value: (await Bodies.read(stores, [setup], held)).get(setup.id) },
    turns: turns.reverse(),
  };
}

function recall({ messages: sent, blocks, tokenizer, thinking, answer }: RecalledTurn): RecalledTurn {
  const { stopReason, toolCalls } = answer.result;
  // These say which blocks are documents that can be quoted.
  const messages = sent.map(({ id, parts }) => ({
    id,
    parts: parts.filter((part) => part.type === "document" && !part.repeated),
  }));
  return { messages, blocks, tokenizer, thinking, answer: { result: { stopReason, toolCalls } } };
}
