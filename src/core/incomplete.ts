import { PreambleError } from "./errors.ts";
import type { Reply } from "./provider.ts";
import type { RunResult } from "./result.ts";
import type { Warning } from "./warning.ts";

/** Warns of a text answer that stopped short. A cut at a `maxTokens` that the call set was asked for. */
export function warnIfIncomplete(reply: Reply, callSetMaxTokens: boolean): Warning[] {
  if (reply.stopReason === "refusal") {
    return [
      { code: "output_refused", message: `The model declined to answer. ${reply.refusal ?? ""}`.trim() },
    ];
  }
  if (reply.stopReason === "model_context_window_exceeded") {
    return [
      { code: "output_truncated", message: "The answer was cut at the end of the window. Send less input." },
    ];
  }
  if (reply.stopReason === "max_tokens" && !callSetMaxTokens) {
    return [{ code: "output_truncated", message: "The answer was cut at maxTokens. Raise maxTokens." }];
  }
  return [];
}

/** Bare text has no room for a warning, so whoever hands it over fails instead. */
export function assertComplete({ warnings, text, stopReason, usage, costUsd }: RunResult): void {
  for (const { code, message } of warnings) {
    if (code === "output_refused" || code === "output_truncated") {
      throw new PreambleError(code, message, { details: { text, stopReason, usage, costUsd } });
    }
  }
}
