import type { Attempt } from "./attempt.ts";

/** Told when a run and each of its requests begin. A run ends when it is recorded. */
export interface Trace {
  startRun(): void;
  /** Gives nothing if the run is not traced. */
  startAttempt(attempt: Attempt): EndAttempt | undefined;
}

export type EndAttempt = (ending: { stopReason: string } | { errorCode: string }) => void;
