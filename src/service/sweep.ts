import { logError } from "../log.ts";
import { sweepLedger } from "../store/ledger/sweep.ts";
import { sweepSessions } from "../store/sessions/sweep.ts";
import type { Bindings } from "./isolate.ts";
import { readSettings } from "./settings.ts";

/** The scheduled work. One part failing does not stop the other, and still fails the invocation. */
export async function sweep(env: Bindings, now: number): Promise<void> {
  const settings = readSettings(env);
  const outcomes = await Promise.allSettled([
    sweepLedger(env, settings, now),
    sweepSessions(env, settings, now),
  ]);
  const failures = outcomes.filter((outcome) => outcome.status === "rejected");
  for (const { reason } of failures) logError("sweep_failed", reason);
  if (failures.length > 0) throw new Error("The sweep failed. The lines before this one say where.");
}
