import type { Marker } from "../cache/marker.ts";
import { liveTtl, NO_REUSE, type Reuse, sightingOf } from "../cache/reuse.ts";
import type { Prefix } from "../request/block.ts";
import type { ModelRequest } from "../request/request.ts";
import { type Admission, type Gate, MAX_WAIT_MS } from "./gate.ts";

/** Below this, a second write costs less than asking the gate is worth. */
const MIN_COLD_TOKENS = 4000;
const MAX_ASKED = 8;
const MAX_MARKERS = 4;
const REASON = "Other calls are sending this prefix at the same time, and one writes it for all.";

export interface GateContext {
  gate?: Gate;
  reuse?: Reuse;
  now?: () => number;
  signal?: AbortSignal;
}

export interface GatePass {
  markers: Marker[];
  /** Other calls with its prefix wait until this one's answer begins. */
  isWriter: boolean;
  /** Lets the calls that wait for this one go. Only its first use counts. */
  leave(hasBegun: boolean): void;
}

/** Waits while another call writes a long prefix of this one. With no such prefix, or no gate, it returns at once. */
export async function passGate(
  request: ModelRequest,
  markers: Marker[],
  context: GateContext,
): Promise<GatePass> {
  const { gate, reuse = NO_REUSE, now = Date.now, signal } = context;
  const cold = gate ? coldPrefixes(request, markers, reuse, now()) : [];
  if (!gate || cold.length === 0) return { markers, isWriter: false, leave: () => {} };

  const asked = cold.map(({ hash, marked }) => ({ hash, marked }));
  // The gate only saves money, so a call goes ahead without it.
  const entering = gate.enter(asked, now()).catch(() => undefined);
  let admission: Admission | undefined = await orGiveUp(entering, signal);
  if (!admission) void entering.then((late) => late && gate.leave(late, false, now()));

  const toMark = mayAddMarkers(request) ? cold.filter(({ hash }) => admission?.mark.includes(hash)) : [];
  return {
    markers: withMarkersAt(markers, toMark),
    isWriter: admission?.holds.some(({ state }) => state === "writing") ?? false,
    leave(hasBegun) {
      if (admission?.holds.length) gate.leave(admission, hasBegun, now());
      admission = undefined;
    },
  };
}

type Cold = Prefix & { block: number; marked: boolean };

function mayAddMarkers({ keptMarkers, cache }: ModelRequest): boolean {
  return !keptMarkers && cache !== false && cache?.documents !== false;
}

/** The places that calls sent together may share, each well past the one before and past all that is known to be cached. */
function coldPrefixes(request: ModelRequest, markers: Marker[], reuse: Reuse, now: number): Cold[] {
  const { prefixes } = request;
  let covered = prefixes.findLast((prefix) => liveTtl(sightingOf(prefix, reuse), now))?.end ?? 0;
  // A conversation's newest turn is its own, however long a tool's result is.
  const hasHistory = prefixes.some(({ stability }) => stability === "conversation");
  const cold: Cold[] = [];
  for (const [block, prefix] of prefixes.entries()) {
    if (prefix.end - covered < MIN_COLD_TOKENS || !prefix.markable) continue;
    if (hasHistory && prefix.stability === "call") break;
    const marked = markers.some((marker) => marker.block === block);
    const next = prefixes[block + 1];
    const mayBeShared = next && (prefix.kind === "document" || prefix.stability !== next.stability);
    if (!marked && !(mayBeShared && mayAddMarkers(request))) continue;
    cold.push({ ...prefix, block, marked });
    covered = prefix.end;
  }
  return cold.length > MAX_ASKED ? [...cold.slice(0, MAX_ASKED / 2), ...cold.slice(-MAX_ASKED / 2)] : cold;
}

/** To make room, the shortest of the planner's markers go, since longer ones cover their tokens. */
function withMarkersAt(markers: Marker[], places: Cold[]): Marker[] {
  const added = places
    .filter(({ marked }) => !marked)
    .map(({ block, name }): Marker => {
      // The provider wants every 1-hour marker ahead of every 5-minute one.
      const ttl = markers.find((marker) => marker.block > block)?.ttl ?? "5m";
      return { block, name, ttl, reason: REASON };
    });
  return [...markers, ...added].slice(-MAX_MARKERS).sort((a, b) => a.block - b.block);
}

function orGiveUp<Value>(
  pending: Promise<Value>,
  signal: AbortSignal | undefined,
): Promise<Value | undefined> {
  const { promise, resolve } = Promise.withResolvers<Value | undefined>();
  const giveUp = (): void => resolve(undefined);
  const timer = setTimeout(giveUp, signal?.aborted ? 0 : MAX_WAIT_MS);
  signal?.addEventListener("abort", giveUp);
  void pending.then(resolve);
  return promise.finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  });
}
