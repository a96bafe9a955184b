import { join, resolve } from "node:path";
import { DEFAULT_MODEL } from "../core/models/catalog.ts";
import { badInput } from "./bad-input.ts";
import { hashJson } from "./golden/case.ts";
import type { GoldenSet } from "./golden/golden-set.ts";
import { type CaseResult, type StreamedReport, unconfirmedNotes } from "./report.ts";
import { type Answered, answerCases } from "./run/answers.ts";
import { Spool } from "./run/case-spool.ts";
import { Journal } from "./run/journal.ts";
import { failedLayer, type Outcome } from "./run/outcome.ts";
import { Throttle } from "./run/throttle.ts";
import { type Grounded, ground } from "./score/grounding.ts";
import { scoreAssertions, scoreLabels, scoreRubric } from "./score/score.ts";
import { Tally } from "./score/tally.ts";
import { objectOutputOf, type PromptCall, type Target } from "./target/target.ts";

export interface EvalOptions {
  target: Target;
  /** What all cases share: the prompt, and any settings. */
  call: PromptCall;
  goldenSet: GoldenSet;
  /** Holds the journals of unfinished runs. */
  stateFolder: string;
  /** For the report: the `--schema` that replaced the prompt's own. */
  schema?: string;
  /** Keeps the saved answers of two runs apart when all else is equal, as when a prompt is compared with itself. */
  role?: string;
  /** Judges rubrics. It is the same whichever model answers, so that two runs are held to one standard. */
  judgeModel?: string;
  repeat?: number;
  concurrency?: number;
  maxCostUsd?: number;
  /** What already counts against `maxCostUsd`, such as the first side of a comparison. */
  spentUsd?: number;
  batch?: boolean;
  /** Discard what an interrupted run saved. */
  fresh?: boolean;
  /** No more calls start. Those under way are already paid for, so they finish. */
  signal?: AbortSignal;
  onAnswer?(): void;
}

export interface Evaluation {
  report: StreamedReport;
  /** Ends the use of `report.cases`. Until the report is `delivered`, its answers are kept for a resume. */
  close(delivered: boolean): void;
}

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_BATCH_SIZE = 10_000;

export async function evaluate(options: EvalOptions): Promise<Evaluation> {
  const { target, call, goldenSet, repeat = 1, batch = false, maxCostUsd, signal, onAnswer } = options;
  const journal = new Journal(join(options.stateFolder, `${runKey(options)}.jsonl`), options.fresh);
  const throttle = new Throttle(maxCostUsd, journal.spentUsd + (options.spentUsd ?? 0));
  const interrupt = (): void => throttle.stop("The run was interrupted.");
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();

  const spool = new Spool();
  try {
    if (!batch && journal.uncollected.size > 0) {
      throw badInput(
        "An interrupted run left calls in Message Batches, and they are billed. Add --batch to collect them, or --fresh to pay again.",
      );
    }
    const answers = answerCases(goldenSet.cases(), {
      call,
      run: batch ? target.batch(journal, signal) : (one) => target.run(one),
      journal,
      throttle,
      judgeModel: options.judgeModel,
      repeats: repeat,
      concurrency: options.concurrency ?? (batch ? DEFAULT_BATCH_SIZE : DEFAULT_CONCURRENCY),
      onAnswer,
    });
    const report = await toReport(answers, spool, throttle, options);
    const close = (delivered: boolean): void => {
      spool.remove();
      // A trial with --limit must not throw away what a longer run has saved.
      journal.close(delivered && !report.incomplete && !(goldenSet.limited && journal.waiting > 0));
    };
    return { report, close };
  } catch (error) {
    spool.remove();
    journal.close(false);
    throw error;
  }
}

/** Changes with everything, other than the case, that can change an answer. */
function runKey({ target, call, goldenSet, role }: EvalOptions): string {
  const { prompt, ...settings } = call;
  const model = call.model ?? prompt.definition.model ?? DEFAULT_MODEL;
  return hashJson([target.identity, prompt.hash, model, settings, resolve(goldenSet.path), role]).slice(
    0,
    16,
  );
}

async function toReport(
  answers: AsyncIterable<Answered>,
  spool: Spool,
  throttle: Throttle,
  { target, call, goldenSet, schema, repeat = 1, batch = false }: EvalOptions,
): Promise<StreamedReport> {
  const output = objectOutputOf(call);
  const groundingDrop = output?.groundingDrop ?? true;
  const tally = new Tally();
  const uncited = new Set<string>();
  const outages = { count: 0, first: "" };
  let first: Outcome | undefined;
  let judgeModel: string | undefined;
  for await (const answered of answers) {
    const { goldenCase, outcome, judged, resumed } = answered;
    const grounded = ground(outcome, output ? goldenCase.critical : [], groundingDrop);
    const result = toResult(answered, grounded, output !== undefined);
    tally.add(result, outcome, grounded, resumed);
    if (judged) tally.addJudgement(judged);
    judgeModel ??= judged?.model;
    spool.add(result);
    for (const path of grounded.uncited) uncited.add(path);
    if (outcome.model) first ??= outcome;
    const outage = failedLayer(outcome) === "error" ? outcome.error : judged?.error;
    if (outage && outages.count++ === 0) {
      outages.first = `${judged ? "The judge failed with " : ""}${outage.code}: ${outage.message}`;
    }
  }

  const totals = tally.totals();
  const answered = totals.summary.runs - outages.count;
  const total = goldenSet.size * repeat;
  return {
    kind: "eval",
    simulated: target.simulated,
    createdAt: new Date().toISOString(),
    promptRef: call.prompt.ref,
    schema: schema ?? null,
    model: first?.model ?? null,
    prefixSignature: first?.prefixSignature ?? null,
    groundingDrop,
    judgeModel,
    batch,
    repeat,
    dataset: {
      path: goldenSet.path,
      hash: goldenSet.hash,
      cases: goldenSet.size,
      unconfirmed: goldenSet.unconfirmed || undefined,
    },
    incomplete:
      answered < total
        ? `${answered} of ${total} calls were answered. ${throttle.stopped ?? outages.first}`
        : null,
    ...totals,
    notes: [
      ...unconfirmedNotes(goldenSet.unconfirmed),
      ...(uncited.size > 0 ? [uncitedNote([...uncited], groundingDrop)] : []),
    ],
    gates: [],
    cases: spool,
  };
}

function toResult(
  { goldenCase, repeat, outcome, judged }: Answered,
  grounded: Grounded,
  isObject: boolean,
): CaseResult {
  const { id, inputHash, tags } = goldenCase;
  const { answer, error, attempts, costUsd, latencyMs } = outcome;
  const fields = isObject ? scoreLabels(goldenCase, outcome, grounded) : scoreAssertions(goldenCase, outcome);
  fields.push(...scoreRubric(goldenCase, outcome, judged));
  const text = !isObject && typeof answer === "string" ? answer : undefined;
  return { id, repeat, inputHash, tags, fields, text, error, attempts, costUsd, latencyMs };
}

function uncitedNote(paths: string[], dropped: boolean): string {
  const cause = `The golden set needs a quote for ${paths.join(", ")}, and the prompt asks for none (see its "cite").`;
  const effect = dropped
    ? "Grounding dropped those values. --no-grounding-drop scores them as the model wrote them."
    : "Those values are scored as the model wrote them, unverified.";
  return `${cause} ${effect}`;
}
