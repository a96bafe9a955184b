import { learn } from "../../../src/core/cache/learn.ts";
import type { Reuse } from "../../../src/core/cache/reuse.ts";
import type { RunRecord } from "../../../src/core/result/run-record.ts";
import { FRESH_MS } from "../../../src/store/catalog-cache.ts";
import { packLesson } from "../../../src/store/lesson.ts";
import { learnFromRuns, readReuse } from "../../../src/store/reuse.ts";
import { memoryD1 } from "../../support/d1.ts";
import { seededRandom } from "./random.ts";

const ISOLATES = 3;
const DROP_CHANCE = 0.1;
/** As in the Worker, a summary is read again with the caller's key, and at least this often. */
const HELD_MS = 60_000;
/** From the start of a call until its run has reached the store. */
const LAG_MS = 5000;
const IDS = { accountId: "account", agentId: "agent" };

/** A deployment's memory: a few isolates that are dropped at random, and the real store behind them. */
export class Isolates {
  readonly #db = memoryD1();
  readonly #random = seededRandom(1);
  readonly #isolates = Array.from(
    { length: ISOLATES },
    () => new Map<string, { reuse: Reuse; readAt: number }>(),
  );
  #running: { entry: RunRecord; reuse: Reuse; chat: boolean }[] = [];

  /** What a call at this time finds, in whichever isolate it reaches. */
  async serve(promptId: string, sessionId: string | null, now: number) {
    await this.#finishRuns(now);
    const isolate = this.#isolates[this.#random.between(0, ISOLATES - 1)];
    if (this.#random.next() < DROP_CHANCE) isolate.clear();
    const held = isolate.get(promptId);
    const keyIsFresh = [...isolate.values()].some(({ readAt }) => now - readAt < FRESH_MS);
    // A chat's turn reads its summary with its session.
    if (sessionId !== null || !keyIsFresh || !held || now - held.readAt >= HELD_MS)
      isolate.set(promptId, { reuse: await this.#load(promptId), readAt: now });

    const { reuse } = isolate.get(promptId);
    const record = (run: RunRecord): void => {
      this.#running.push({ entry: { ...run, ...IDS, promptId, sessionId }, reuse, chat: sessionId !== null });
    };
    return { reuse, record };
  }

  async #load(promptId: string): Promise<Reuse> {
    const select =
      "SELECT prompt_id, summary FROM reuse WHERE account_id = ? AND agent_id = ? AND prompt_id IN ('', ?)";
    const { results } = await this.#db.prepare(select).bind(IDS.accountId, IDS.agentId, promptId).all();
    return readReuse(results, promptId);
  }

  async #finishRuns(now: number): Promise<void> {
    const running = this.#running.findIndex(({ entry }) => now - entry.startedAt < LAG_MS);
    const ended = this.#running.splice(0, running < 0 ? this.#running.length : running);
    for (const { entry, reuse, chat } of ended) learn(reuse, entry, chat);
    await learnFromRuns(
      this.#db,
      ended.flatMap(({ entry }) => packLesson(entry) ?? []),
      now,
    );
  }
}
