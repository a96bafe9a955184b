import { LRUCache } from "lru-cache";
import type { Call } from "../call.ts";
import { type Gate, MemoryGate } from "../fan-out/gate.ts";
import { type Lesson, learn } from "./learn.ts";
import { emptySummary, type Reuse, type Summary } from "./reuse.ts";

const MAX_PROMPTS = 1000;

/** Lets the planner learn from the calls of one process, where there is no store. */
export class CacheMemory {
  readonly #gate = new MemoryGate();
  readonly #shared = emptySummary();
  readonly #prompts = new LRUCache<string, Summary>({ max: MAX_PROMPTS, memoMethod: emptySummary });

  /** To be spread into the context of this call's `run`. */
  contextFor({ prompt, conversation }: Call): { reuse: Reuse; gate: Gate; record: (run: Lesson) => void } {
    const reuse = { shared: this.#shared, own: prompt ? this.#prompts.memo(prompt.name) : this.#shared };
    return { reuse, gate: this.#gate, record: (run) => learn(reuse, run, conversation !== undefined) };
  }
}
