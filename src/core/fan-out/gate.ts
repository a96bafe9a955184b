import { LRUCache } from "lru-cache";

/** A long prefix that a call is about to send, and that has no cache entry as far as the call knows. */
export interface ColdPrefix {
  hash: string;
  /** The call has a marker here. */
  marked: boolean;
}

/** What a call is to do. It hands this back when it leaves. */
export interface Admission {
  /** Prefixes that need a marker: to read what another call wrote, or because other calls are sending them too. */
  mark: string[];
  /** The prefixes that it is writing, or sending unmarked. */
  holds: { hash: string; state: "writing" | "sent" }[];
}

/** The provider's entry can be read only once its writer's response has begun. The gate holds other calls until then. */
export interface Gate {
  /** `prefixes` are in order of length. `now` is the caller's clock, as for the planner. */
  enter(prefixes: ColdPrefix[], now: number): Promise<Admission>;
  /** The call's response has begun, or it has failed before that. */
  leave(admission: Admission, hasBegun: boolean, now: number): void;
}

export const MAX_WAIT_MS = 10_000;
/** Leaves time for the answer to reach a caller who stops waiting at `MAX_WAIT_MS`. */
const WAIT_MS = MAX_WAIT_MS - 500;
/** A writer that is lost stops holding others up. A written prefix is remembered until every planner has heard of it. */
const LASTS_MS = { sent: MAX_WAIT_MS, writing: MAX_WAIT_MS, written: 60_000 };

interface Entry {
  state: keyof typeof LASTS_MS;
  since: number;
  waiters: (() => void)[];
}

/** The gate itself. One process can use it as it is, and isolates share one through a Durable Object. */
export class MemoryGate implements Gate {
  readonly #entries = new LRUCache<string, Entry>({ max: 10_000 });

  async enter(prefixes: ColdPrefix[], now: number): Promise<Admission> {
    const inState = (state: Entry["state"], among = prefixes): ColdPrefix | undefined =>
      among.findLast(({ hash }) => this.#stateOf(hash, now) === state);
    const unread = (): ColdPrefix[] => {
      const written = inState("written");
      return written ? prefixes.slice(prefixes.indexOf(written) + 1) : prefixes;
    };

    const deadline = Date.now() + WAIT_MS;
    // When a writer fails, the first call to wake takes over, and the others find it writing.
    for (let writing = inState("writing", unread()); writing; writing = inState("writing", unread())) {
      if (!(await this.#waitFor(writing.hash, deadline - Date.now()))) return { mark: [], holds: [] };
    }

    // The planner saw no reason to write this, but a second call at once is the start of a burst.
    const contested = inState("sent", unread());
    const mark = [inState("written"), contested].flatMap((prefix) => prefix?.hash ?? []);
    const holds = unread().map((prefix) => {
      const state = prefix.marked || prefix === contested ? "writing" : "sent";
      this.#entries.set(prefix.hash, {
        state,
        since: now,
        waiters: this.#entries.get(prefix.hash)?.waiters ?? [],
      });
      return { hash: prefix.hash, state } as const;
    });
    return { mark, holds };
  }

  leave({ holds }: Admission, hasBegun: boolean, now: number): void {
    for (const { hash, state } of holds) {
      const entry = this.#entries.get(hash);
      if (state === "writing" && hasBegun)
        this.#entries.set(hash, { state: "written", since: now, waiters: [] });
      else if (entry?.state === state) this.#entries.delete(hash);
      else continue;
      for (const wake of entry?.waiters ?? []) wake();
    }
  }

  #stateOf(hash: string, now: number): Entry["state"] | undefined {
    const entry = this.#entries.get(hash);
    return entry && now - entry.since < LASTS_MS[entry.state] ? entry.state : undefined;
  }

  /** False if the time ran out first. */
  #waitFor(hash: string, ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms, false);
      this.#entries.get(hash)?.waiters.push(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }
}
