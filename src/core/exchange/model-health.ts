import { LRUCache } from "lru-cache";

const FAILURES_TO_SKIP = 3;
const SKIP_MS = 30_000;

/** Which models keep failing, as far as this process has seen. */
export class ModelHealth {
  readonly #failures = new LRUCache<string, { inARow: number; skipUntil: number }>({ max: 100 });

  /** Once the pause is over, one call gets `false` and tries the model. The others wait out another pause. */
  shouldSkip(model: string, now: number): boolean {
    const failures = this.#failures.get(model);
    if (!failures || failures.inARow < FAILURES_TO_SKIP) return false;
    if (now < failures.skipUntil) return true;
    failures.skipUntil = now + SKIP_MS;
    return false;
  }

  failed(model: string, now: number): void {
    const inARow = (this.#failures.get(model)?.inARow ?? 0) + 1;
    this.#failures.set(model, { inARow, skipUntil: now + SKIP_MS });
  }

  answered(model: string): void {
    this.#failures.delete(model);
  }
}
