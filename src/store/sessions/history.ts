import type { StoredSetup, StoredTurn } from "../../contract/sessions-stored.ts";
import { type Load, turnsOverLimits } from "../../core/compose/history/limits.ts";
import type { ToolCall } from "../../core/result/result.ts";
import { Bodies, type BodyRef } from "./bodies.ts";
import type { OpenedSession } from "./open.ts";

export type Loaded<Value> = BodyRef & { value: Value };

/** What a session brings to its next turn. */
export interface History {
  /** Absent for a first turn, and for one that refreshes the prefix. */
  setup: Loaded<StoredSetup> | undefined;
  turns: Loaded<StoredTurn>[];
  /** How many older turns are not in `turns`. */
  leftOut: number;
  /** How many of those were still sent last turn, and no longer fit the limits. */
  overLimits: number;
  /** The last answer's tool calls, even if that turn has just been left out. */
  openCalls: ToolCall[];
  /** Nothing ahead of the last turn has changed since it ran, so its thinking is still valid. */
  isUnchanged: boolean;
}

/** Reads the turns that earlier trims kept, less the oldest if they and `next` would not fit one request. */
export async function readHistory(
  kv: KVNamespace,
  opened: OpenedSession,
  held: ReadonlyMap<string, object>,
  { next, refresh, needsCalls }: { next: Load; refresh: boolean; needsCalls: boolean },
): Promise<History> {
  const { past } = opened;
  const loads = past.map(({ bytes, images, large_images: largeImages }) => ({
    turns: 1,
    bytes,
    images,
    largeImages,
  }));
  const overLimits = turnsOverLimits(loads, next);
  const kept = past.slice(overLimits);
  const setup = refresh ? undefined : opened.setup;
  const last = past.at(-1);
  const caller = needsCalls ? last : undefined;
  const refs = new Set([setup, ...kept, caller].filter((ref) => ref !== undefined));
  const bodies = await Bodies.load(kv, [...refs], opened.inD1, held);

  return {
    setup: setup && { ...setup, value: bodies.get(setup.id) },
    turns: kept.map(({ id, hash, bytes }) => ({ id, hash, bytes, value: bodies.get(id) })),
    leftOut: (last?.seq ?? 0) - kept.length,
    overLimits,
    openCalls: (caller && bodies.get<StoredTurn>(caller.id).answer.result.toolCalls) ?? [],
    isUnchanged: overLimits === 0 && last?.setup_id === setup?.id,
  };
}
