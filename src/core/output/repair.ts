import { PreambleError } from "../errors.ts";
import type { Reply } from "../provider.ts";
import type { CompiledOutput } from "./compile.ts";
import type { RepairAttempt } from "./report.ts";

export interface FollowUp {
  role: "assistant" | "user";
  text: string;
}

export interface Answer {
  value: unknown;
  citations: { field: string; quote: string }[];
  attempts: number;
  firstTry: boolean;
  history: RepairAttempt[];
}

export async function answerWithRepair(
  output: CompiledOutput,
  ask: (followUp: FollowUp[]) => Promise<Reply>,
): Promise<Answer> {
  const reply = await ask([]);
  if (reply.stopReason !== "end_turn")
    throw new PreambleError("output_truncated", "The answer is incomplete.");
  const value: unknown = JSON.parse(reply.text);
  const errors = await output.check(value);
  if (errors.length > 0) throw new PreambleError("output_invalid", "The answer does not match the schema.");
  return { value, citations: [], attempts: 1, firstTry: true, history: [] };
}
