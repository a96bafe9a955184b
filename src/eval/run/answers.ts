import { pMapIterable, pMapSkip } from "p-map";
import type { Call } from "../../core/call.ts";
import type { RunResult } from "../../core/result/result.ts";
import { callFor, type GoldenCase, hashJson } from "../golden/case.ts";
import type { Journal } from "./journal.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import type { Throttle } from "./throttle.ts";

export interface Answered {
  goldenCase: GoldenCase;
  repeat: number;
  outcome: Outcome;
  resumed: boolean;
}

export interface AnswerOptions {
  call: Call;
  run(call: Call, key: string): Promise<RunResult>;
  journal: Journal;
  throttle: Throttle;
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
  saved: Outcome | undefined;
}

/** How many finished cases may wait in memory behind a slow one. */
const READ_AHEAD = 256;

/** Answers each case from the journal or the model, and yields them in the order of the golden set. */
export function answerCases(
  cases: AsyncIterable<GoldenCase>,
  options: AnswerOptions,
): AsyncIterable<Answered> {
  const { call, run, journal, throttle, repeats, concurrency, onAnswer } = options;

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
        const saved = journal.take(key);
        if (saved) throttle.learn(size, saved);
        else if (!(await throttle.admit(size, journal.uncollected.has(key)))) return;
        yield { goldenCase, repeat, key, size, saved };
      }
    }
  }

  async function ask({ goldenCase, key, size }: Job): Promise<Outcome> {
    try {
      const outcome = await outcomeOf(() => run(callFor(call, goldenCase.input), key));
      // An abort only ends the wait for a batch, which a resumed run collects.
      if (outcome.error?.code !== "request_aborted") journal.save(key, outcome);
      throttle.settle(size, outcome);
      return outcome;
    } catch (error) {
      throttle.stop("An unexpected fault ended the run.");
      throw error;
    }
  }

  return pMapIterable(
    admitted(),
    async (job) => {
      const outcome = job.saved ?? (throttle.stopped ? undefined : await ask(job));
      if (!outcome || outcome.error?.code === "request_aborted") return pMapSkip;
      onAnswer?.();
      return { goldenCase: job.goldenCase, repeat: job.repeat, outcome, resumed: job.saved !== undefined };
    },
    { concurrency, backpressure: concurrency + READ_AHEAD },
  );
}
