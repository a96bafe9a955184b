import { PreambleError } from "../errors.ts";
import type { Reply } from "../provider.ts";
import type { RunResult } from "./result.ts";
import type { Warning } from "./warning.ts";

type Shortfall = Warning & { code: "output_refused" | "output_truncated" };

const truncated = (message: string): Shortfall[] => [{ code: "output_truncated", message }];

/** Warns of a text answer that stopped short. A cut at a `maxTokens` that the call set was asked for. */
export function warnIfIncomplete(
  { stopReason, text, refusal }: Pick<Reply, "stopReason" | "text" | "refusal">,
  callSetMaxTokens: boolean,
): Shortfall[] {
  switch (stopReason) {
    case "end_turn":
    case "stop_sequence":
    case "tool_use":
      return [];
    case "refusal":
      return [{ code: "output_refused", message: `The model declined to answer. ${refusal ?? ""}`.trim() }];
    case "max_tokens":
      if (!text)
        return truncated("maxTokens was spent before any text, since thinking counts too. Raise it.");
      return callSetMaxTokens ? [] : truncated("The answer was cut at maxTokens. Raise maxTokens.");
    case "model_context_window_exceeded":
      return truncated("The answer was cut at the end of the window. Send less input.");
    default:
      return truncated(`The provider stopped with "${stopReason}", so the answer may not be whole.`);
  }
}

export function shortfallOf({ warnings }: Pick<RunResult, "warnings">): Shortfall | undefined {
  return warnings.find((warning): warning is Shortfall => /^output_(refused|truncated)$/.test(warning.code));
}

/** Bare text has no room for a warning, so whoever hands it over fails instead. */
export function assertComplete(result: RunResult): void {
  const shortfall = shortfallOf(result);
  if (!shortfall) return;
  const { text, stopReason, usage, costUsd } = result;
  throw new PreambleError(shortfall.code, shortfall.message, {
    details: { text, stopReason, usage, costUsd },
  });
}
