import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { badInput } from "../../eval/bad-input.ts";
import { evaluate } from "../../eval/evaluate.ts";
import { toJson } from "../../eval/format/json.ts";
import { outline } from "../../eval/format/outline.ts";
import { toTerminal } from "../../eval/format/terminal.ts";
import { type GoldenSet, openGoldenSet } from "../../eval/golden/golden-set.ts";
import {
  type Comparison,
  SIMULATED_NOTICE,
  type StreamedReport,
  unconfirmedNotes,
} from "../../eval/report.ts";
import { prepareReportFile, writeReport } from "../../eval/report-file.ts";
import type { PromptCall, Target } from "../../eval/target/target.ts";
import { buildCall } from "../call/build-call.ts";
import { openTarget } from "../call/open-target.ts";
import { EXIT, note, print, printAll } from "../output.ts";
import { makeStateFolder } from "../state-folder.ts";
import type { MeasureOptions } from "./options.ts";
import { showProgress } from "./progress.ts";

/** An eval whose inputs are validated and that has made no call yet. */
export interface Plan {
  target: Target;
  call: PromptCall;
  goldenSet: GoldenSet;
  role?: string;
  spentUsd?: number;
}

/** npm and the launcher each pass a signal on, so one Ctrl-C arrives several times. */
const REPEATED_SIGNAL_MS = 1000;

export async function plan(reference: string, options: MeasureOptions): Promise<Plan> {
  const target = await openTarget(options);
  const call = await buildCall(target, reference, options);
  const goldenSet = await openGoldenSet(
    options.dataset ?? defaultDataset(call.prompt.name),
    call,
    options.limit,
  );
  for (const text of unconfirmedNotes(goldenSet.unconfirmed)) note(text);
  for (const path of options.out ?? []) {
    if (resolve(path) === resolve(goldenSet.path))
      throw badInput(`The report would replace the golden set ${path}. Give --out another name.`);
    await prepareReportFile(path);
  }
  return { target, call, goldenSet };
}

/** Runs the plan. Its answers are kept for a resume until `use` has returned. */
export async function measure(
  planned: Plan,
  options: MeasureOptions,
  use: (report: StreamedReport) => Promise<void>,
): Promise<void> {
  const { target, call, goldenSet } = planned;
  const { repeat = 1, maxCost } = options;
  const stateFolder = await makeStateFolder("runs");
  const label = `${call.prompt.ref}${target.simulated ? " (simulated)" : ""}`;
  if (options.batch) note("Waiting for Message Batches, which can take hours. It is safe to interrupt.");
  const progress = await showProgress(label, goldenSet.size * repeat);
  const interrupts = catchInterrupts();
  const { report, close } = await evaluate({
    ...planned,
    ...options,
    stateFolder,
    maxCostUsd: maxCost,
    signal: interrupts.signal,
    onAnswer: progress.advance,
  }).finally(() => {
    progress.stop();
    interrupts.release();
  });

  let delivered = false;
  try {
    if (report.summary.lost.error === report.summary.total && report.incomplete)
      throw badInput(report.incomplete);
    await use(report);
    // A terminal shows only a part of what was paid for, so the whole is always kept somewhere.
    if (!options.json && !options.out?.some((path) => /\.json$/i.test(path))) await keep(report);
    delivered = true;
  } finally {
    close(delivered);
    if (report.incomplete)
      note("Run the same command again to go on. What was answered is not paid for twice.");
  }
}

/** Writes the files, prints the report, and sets the exit status. */
export async function deliver(report: StreamedReport | Comparison, options: MeasureOptions): Promise<void> {
  for (const path of options.out ?? []) {
    await prepareReportFile(path);
    await writeReport(path, report);
  }
  if (options.json) await printAll(toJson(report));
  else print(toTerminal(await outline(report)));
  if (options.json && report.simulated) note(SIMULATED_NOTICE);
  if (report.kind === "eval" && report.incomplete) process.exitCode = EXIT.couldNotRun;
  else if (report.gates.some(({ passed }) => !passed)) process.exitCode ??= EXIT.gateFailed;
}

async function keep(report: StreamedReport): Promise<void> {
  const name = `${report.createdAt}-${report.promptRef}`.replace(/[^\w@+.-]/g, "-");
  const path = join(await makeStateFolder("reports"), `${name}.json`);
  await writeReport(path, report);
  note(`The whole${report.simulated ? " simulated" : ""} report is in ${path}`);
}

function defaultDataset(name: string): string {
  const [path, other] = ["json", "jsonl", "csv", "xlsx"]
    .map((type) => join("golden", `${name}.${type}`))
    .filter(existsSync);
  if (path && !other) return path;
  const problem = path
    ? `Both ${path} and ${other} exist`
    : `There is no golden/${name}.json, .jsonl, .csv or .xlsx`;
  throw badInput(`${problem}. Name the golden set with --dataset.`);
}

function catchInterrupts(): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const interrupt = (): void => {
    if (firstAt === undefined)
      note("Waiting for the calls that are under way. Interrupt again to leave now.");
    firstAt ??= Date.now();
    if (Date.now() - firstAt > REPEATED_SIGNAL_MS) process.exit(EXIT.couldNotRun);
    controller.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return {
    signal: controller.signal,
    release() {
      if (firstAt === undefined) process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    },
  };
}
