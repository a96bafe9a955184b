import { LRUCache } from "lru-cache";
import type { Gate } from "../core/fan-out/gate.ts";
import { sha256 } from "../core/lib/hash.ts";
import type { PrefixGate } from "../store/prefix-gate.ts";
import type { WaitUntil } from "../store/sessions/lease.ts";

export type PrefixGates = DurableObjectNamespace<PrefixGate>;

/** The account's gate, which every isolate shares. */
export function sharedGate(gates: PrefixGates, accountId: string, waitUntil: WaitUntil): Gate {
  const tell = async (...what: Parameters<Gate["leave"]>): Promise<void> =>
    gates.getByName(accountId).leave(...what);
  return {
    enter: async (prefixes, now) => gates.getByName(accountId).enter(prefixes, now),
    // If this is lost, the calls that wait go ahead when their time is up.
    leave: (...what) => waitUntil(Promise.allSettled([tell(...what)])),
  };
}

const BURST_CALLS = 25;
const BURST_MS = 5 * 60_000;

/** Tells a burst of calls on new documents from calls on documents that are always sent. */
export class DocumentBursts {
  readonly #calls = new LRUCache<string, number>({ max: 5000, ttl: BURST_MS });

  /**
   * A name that every isolate gives the same burst, so that a canary keeps it on one side and the documents are cached
   * once. Undefined after an isolate's first calls on them. It changes with time, so that rare calls split too.
   */
  async nameOf(documents: unknown[], now: number): Promise<string | undefined> {
    const digest = await sha256(JSON.stringify(documents));
    const calls = (this.#calls.get(digest) ?? 0) + 1;
    this.#calls.set(digest, calls);
    // Each set of documents has periods of its own, so that bursts that start on the minute are not all cut in two.
    const period = Math.floor((now + Number.parseInt(digest.slice(0, 8), 16)) / BURST_MS);
    return calls <= BURST_CALLS ? `${digest} ${period}` : undefined;
  }
}
