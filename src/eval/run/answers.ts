import { pMapIterable, pMapSkip } from "p-map";
import type { Call } from "../../core/call.ts";
import { judgeCall } from "../../core/judge/judge.ts";
import type { RunResult } from "../../core/result/result.ts";
import { callFor, type GoldenCase, hashJson } from "../golden/case.ts";
import type { Journal } from "./journal.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import type { Throttle } from "./throttle.ts";

export interface Answered {
  goldenCase: GoldenCase;
  repeat: number;
  outcome: Outcome;
  /** The judge's call, for an answer to a case with a rubric. */
  judged?: Outcome;
  resumed: boolean;
}

export interface AnswerOptions {
  call: Call;
  run(call: Call, key: string): Promise<RunResult>;
  journal: Journal;
  throttle: Throttle;
  judgeModel?: string;
  repeats: number;
  concurrency: number;
  /** Called as each answer arrives, which is not in the order of the cases. */
  onAnswer?(): void;
}

interface Job {
  goldenCase: GoldenCase;
  repeat: number;
  key: string;
  size: number;
  judgeKey: string;
  /** What an earlier run has paid for. */
  saved: Partial<Outcomes>;
}

type Outcomes = Pick<Answered, "outcome" | "judged">;

/** How many finished cases may wait in memory behind a slow one. */
const READ_AHEAD = 256;

/** Answers each case from the journal or the model, and yields them in the order of the golden set. */
export function answerCases(
  cases: AsyncIterable<GoldenCase>,
  options: AnswerOptions,
): AsyncIterable<Answered> {
  const { call, run, journal, throttle, judgeModel, repeats, concurrency, onAnswer } = options;

  async function* admitted(): AsyncGenerator<Job> {
    const copies = new Map<string, number>();
    for await (const goldenCase of cases) {
      // Not by id, which shifts when a row is inserted. Cases with equal input each get their own answer.
      const { inputHash } = goldenCase;
      const copy = (copies.get(inputHash) ?? 0) + 1;
      copies.set(inputHash, copy);
      const size = JSON.stringify(goldenCase.input).length;
      for (let repeat = 1; repeat <= repeats; repeat++) {
        const key = hashJson([inputHash, goldenCase.input.variables, copy, repeat]).slice(0, 32);
        const { rubric } = goldenCase.assertions;
        const judgeKey = rubric === undefined ? "" : hashJson([key, rubric, judgeModel]).slice(0, 32);
        const [outcome, judged] = [journal.take(key), journal.take(judgeKey)];
        const saved = { outcome, judged: outcome && !judged?.error ? judged : undefined };
        const job = { goldenCase, repeat, key, judgeKey, size, saved };
        const finished = finishedOf(job);
        const isInBatch = journal.uncollected.has(key) || journal.uncollected.has(judgeKey);
        if (finished) throttle.learn(size, together(finished));
        else if (!(await throttle.admit(size, isInBatch))) return;
        yield job;
      }
    }
  }

  async function runAndSave(one: Call, key: string): Promise<Outcome> {
    const outcome = await outcomeOf(() => run(one, key));
    // An abort only ends the wait for a batch, which a resumed run collects.
    if (outcome.error?.code !== "request_aborted") journal.save(key, outcome);
    return outcome;
  }

  async function ask({ goldenCase, key, judgeKey, size, saved }: Job): Promise<Outcomes> {
    try {
      const input = callFor(call, goldenCase.input);
      const outcome = saved.outcome ?? (await runAndSave(input, key));
      const rubric = rubricFor(goldenCase, outcome);
      const { answer, toolCalls } = outcome;
      const judged = rubric
        ? await runAndSave(judgeCall({ rubric, model: judgeModel }, { input, answer, toolCalls }), judgeKey)
        : undefined;
      throttle.settle(size, together({ outcome, judged }), saved.outcome?.costUsd ?? 0);
      return { outcome, judged };
    } catch (error) {
      throttle.stop("An unexpected fault ended the run.");
      throw error;
    }
  }

  return pMapIterable(
    admitted(),
    async (job) => {
      const outcomes = finishedOf(job) ?? (throttle.stopped ? undefined : await ask(job));
      if (!outcomes || together(outcomes).error?.code === "request_aborted") return pMapSkip;
      onAnswer?.();
      const { goldenCase, repeat, saved } = job;
      return { goldenCase, repeat, ...outcomes, resumed: saved.outcome !== undefined };
    },
    { concurrency, backpressure: concurrency + READ_AHEAD },
  );
}

/** A call that failed has no answer to judge. */
function rubricFor({ assertions }: GoldenCase, { error }: Outcome): string | undefined {
  return error ? undefined : assertions.rubric;
}

/** What was saved, if it leaves nothing to ask. */
function finishedOf({ goldenCase, saved: { outcome, judged } }: Job): Outcomes | undefined {
  return outcome && (judged || !rubricFor(goldenCase, outcome)) ? { outcome, judged } : undefined;
}

/** A case and its judge as one call, which is how the throttle admits them. */
function together({ outcome, judged }: Outcomes): Outcome {
  if (!judged) return outcome;
  const costUsd =
    outcome.costUsd === null || judged.costUsd === null ? null : outcome.costUsd + judged.costUsd;
  return { ...outcome, error: judged.error, costUsd };
}
