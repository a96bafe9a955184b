/**
 * A limit on CPU, for checks that a user's schema or rule could make arbitrarily slow. It counts
 * steps, because a deployed Worker's clock stands still between I/O and a time limit would
 * never trip. A step is about a microsecond.
 */
export class StepBudget {
  #left: number;

  constructor(steps: number) {
    this.#left = steps;
  }

  get exhausted(): boolean {
    return this.#left < 0;
  }

  spend(steps: number): void {
    this.#left -= steps;
    // A new error each time: a shared one would keep its stack, and so a whole request, in memory.
    if (this.exhausted) throw new RangeError("The work limit was reached.");
  }
}

/** The task's result, or undefined if it ran out of steps or of stack. */
export function withinBudget<T>(task: () => T): T | undefined {
  try {
    return task();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
