import { type ErrorCode, PreambleError } from "../errors.ts";
import type { Reply } from "../provider.ts";
import type { CompiledOutput } from "./compile.ts";
import { describeProblem, excerpt, isOverBudget, problemAt } from "./problem.ts";
import { type Accepted, readAnswer } from "./read.ts";
import type { Problem, RepairAttempt } from "./report.ts";
import { DEFAULT_MAX_ATTEMPTS } from "./spec.ts";

const MAX_HISTORY_TEXT = 4000;
const UNENFORCED = "schema_enforcement_failed";

const DO_NOT_INVENT =
  "Do not invent a value to get past a check. Where the input does not give one, use null if the schema allows it.";

export interface FollowUp {
  role: "assistant" | "user";
  text: string;
}

export interface Answer extends Accepted {
  attempts: number;
  firstTry: boolean;
  /** The attempts that were not accepted. */
  history: RepairAttempt[];
}

/**
 * Asks until an answer is valid, up to `maxAttempts` times. `ask` gets all the messages that follow the first
 * request's, so each request extends the one before it. `first` is a reply that has already come.
 */
export async function answerWithRepair(
  output: CompiledOutput,
  ask: (followUp: FollowUp[]) => Promise<Reply>,
  first?: Reply,
): Promise<Answer> {
  const { maxAttempts = DEFAULT_MAX_ATTEMPTS } = output.spec;
  const history: RepairAttempt[] = [];
  let followUp: FollowUp[] = [];

  for (let attempt = 1; ; attempt++) {
    const reply = attempt === 1 && first ? first : await ask(followUp);
    // The provider puts the JSON in the last text block. Any before it are the model's remarks.
    const [, ...later] = reply.content.filter((block) => block.type === "text");
    const text = later.at(-1)?.text ?? reply.text;
    const { stopReason } = reply;
    const stopped = failureOf(reply);
    const read = stopped
      ? { errors: [problemAt([], stopped.message)] }
      : await readReply(output, { ...reply, text });
    if (!("errors" in read)) return { ...read, attempts: attempt, firstTry: attempt === 1, history };

    // Enforcement can fail by chance, so the same request goes once more. A cut or a refusal would only recur.
    const resend = stopReason === UNENFORCED && !history.some((earlier) => earlier.stopReason === UNENFORCED);
    history.push({ attempt, stopReason, text: excerpt(text, MAX_HISTORY_TEXT), errors: read.errors });
    const failure = stopped ?? notChecked(read.errors);
    if ((failure && !resend) || attempt === maxAttempts) {
      const { code, message } = failure ?? stillInvalid(read.errors, attempt);
      throw new PreambleError(code, message, { details: { stopReason, history } });
    }
    if (!resend) followUp = [...followUp, ...repairTurn(text, read.errors)];
  }
}

interface Failure {
  code: ErrorCode;
  message: string;
}

/** The stop reason comes first: these answers are not wrong, they are missing. */
function failureOf({ stopReason, refusal = "" }: Reply): Failure | undefined {
  switch (stopReason) {
    case "max_tokens":
      return {
        code: "output_truncated",
        message:
          "The answer was cut at maxTokens. Raise it to about twice the expected length: thinking spends it too.",
      };
    case "model_context_window_exceeded":
      return {
        code: "output_truncated",
        message: "The answer was cut at the end of the window. Send less input.",
      };
    case "refusal":
      return { code: "output_refused", message: `The model declined to answer. ${refusal}`.trim() };
    case UNENFORCED:
      return {
        code: "output_unenforceable",
        message:
          "The provider could not make the answer match the schema. Allow null for values that the input may lack.",
      };
    default:
      return undefined;
  }
}

async function readReply(
  output: CompiledOutput,
  { stopReason, text }: Reply,
): Promise<Accepted | { errors: Problem[] }> {
  if (stopReason === "end_turn") return readAnswer(output, text);
  return {
    errors: [
      problemAt([], `The turn ended with ${stopReason}. It must end with the JSON, and call no tool.`),
    ],
  };
}

/** The limit is ours, so the model has nothing to correct, and another answer would be paid for in vain. */
function notChecked(errors: Problem[]): Failure | undefined {
  const problem = errors.find(isOverBudget);
  if (!problem) return undefined;
  return {
    code: "output_unchecked",
    message: `The answer may be right, but it is past a limit of Preamble's checks. ${describeProblem(problem)} Simplify the schema or its rules, or ask for less at a time.`,
  };
}

function stillInvalid(errors: Problem[], attempts: number): Failure {
  const shown = errors.slice(0, 3).map(describeProblem).join("; ");
  return {
    code: "output_invalid",
    message: `No valid answer in ${attempts === 1 ? "1 attempt" : `${attempts} attempts`}. The last had: ${shown}`,
  };
}

function repairTurn(text: string, errors: Problem[]): FollowUp[] {
  const lines = errors.map((problem) => `- ${describeProblem(problem)}`);
  const request = "Send the whole JSON again with these corrected, and keep what was right.";
  return [
    // The provider refuses a blank message.
    { role: "assistant", text: text.trim().toWellFormed() || "(no answer)" },
    {
      role: "user",
      text: ["That answer was not accepted:", ...lines, "", `${request} ${DO_NOT_INVENT}`].join("\n"),
    },
  ];
}
