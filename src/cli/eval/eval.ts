import type { Command } from "commander";
import { each, examples, positiveNumber, promptOf, share, withCall, withPrompt } from "../options.ts";
import { type EvalOptions, floor, withMeasure } from "./options.ts";

export function addEval(program: Command): void {
  const command = program
    .command("eval")
    .description("Score a prompt on a golden set, and say which layer lost each miss.");
  withMeasure(withCall(withPrompt(command)))
    .optionsGroup("Gates (exit status 1):")
    .option(
      "--min-field-accuracy <[field=]share>",
      "the least accuracy of every field, or of one; may be repeated",
      each(floor),
    )
    .option("--max-mean-attempts <n>", "the most attempts a case may take, on average", positiveNumber)
    .option("--baseline <report.json>", "an earlier report, below which no field may fall")
    .option("--max-drop <share>", "how far a field may fall below the baseline (default: 0)", share)
    .addHelpText(
      "after",
      examples(
        "eval --prompt extract_contract@v1 --schema v1 --no-grounding-drop",
        "eval --prompt extract_contract --min-field-accuracy 0.9 --baseline main.json --out report.md",
      ),
    )
    .action(async (_, options: EvalOptions) => {
      if (options.maxDrop !== undefined && !options.baseline)
        command.error("error: --max-drop needs --baseline");
      await runEval(promptOf(command), options);
    });
}

async function runEval(reference: string, options: EvalOptions): Promise<void> {
  const { minFieldAccuracy: floors = [], maxMeanAttempts, maxDrop = 0 } = options;
  const { assertComparable, compareRuns } = await import("../../eval/compare/compare.ts");
  const { accuracyGates, assertFloorsApply, attemptsGate, baselineGate } = await import(
    "../../eval/gates.ts"
  );
  const { readReport } = await import("../../eval/report-file.ts");
  const { deliver, measure, plan } = await import("./measure.ts");

  const baseline = options.baseline === undefined ? undefined : await readReport(options.baseline);
  const planned = await plan(reference, options);
  assertFloorsApply(floors, planned.goldenSet.fields);
  if (baseline) await assertComparable(baseline, planned.target.simulated, planned.goldenSet.cases());

  await measure(planned, options, async (report) => {
    // Gates apply only to a complete run.
    if (!report.incomplete) {
      report.gates.push(...accuracyGates(report, floors));
      if (maxMeanAttempts !== undefined) report.gates.push(attemptsGate(report, maxMeanAttempts));
      report.comparison = baseline && (await compareRuns(baseline, report));
      if (report.comparison) report.gates.push(baselineGate(report.comparison, maxDrop));
    }
    await deliver(report, options);
  });
}
