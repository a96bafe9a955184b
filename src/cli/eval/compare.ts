import type { Command } from "commander";
import type { StreamedReport } from "../../eval/report.ts";
import { examples, share, withCall } from "../options.ts";
import type { Plan } from "./measure.ts";
import { type MeasureOptions, withMeasure } from "./options.ts";

export function addCompare(program: Command): void {
  const command = program
    .command("compare")
    .description("Pair two runs case by case: what was fixed, what broke, and the cost.")
    .argument("<baseline>", "a report (.json), or a prompt to run now")
    .argument("<candidate>", "the same");
  withMeasure(withCall(command))
    .optionsGroup("Gates (exit status 1):")
    .option("--max-drop <share>", "how far a field may fall below the baseline (default: no gate)", share)
    .addHelpText(
      "after",
      examples(
        "compare extract_contract@v1 extract_contract@v2",
        "compare main.json branch.json --max-drop 0",
      ),
    )
    .action(compare);
}

async function compare(first: string, second: string, options: MeasureOptions): Promise<void> {
  const { assertComparable, assertFinished, compareRuns } = await import("../../eval/compare/compare.ts");
  const { baselineGate } = await import("../../eval/gates.ts");
  const { readReport } = await import("../../eval/report-file.ts");
  const { deliver, measure, plan } = await import("./measure.ts");

  // Both are checked before either is run.
  const open = async (name: string, role?: string): Promise<StreamedReport | Plan> =>
    /\.json$/i.test(name) ? readReport(name) : { ...(await plan(name, options)), role };
  const [a, b] = [await open(first), await open(second, "candidate")];
  if ("kind" in a && "target" in b) await assertComparable(a, b.target.simulated, b.goldenSet.cases());
  if ("kind" in b && "target" in a) await assertComparable(b, a.target.simulated, a.goldenSet.cases());

  const withReport = (side: typeof a, use: (report: StreamedReport) => Promise<void>): Promise<void> =>
    "kind" in side ? use(side) : measure(side, options, use);
  await withReport(a, async (baseline) => {
    assertFinished(baseline);
    // One --max-cost covers both runs.
    const spentUsd = "kind" in a ? 0 : (baseline.summary.costUsd ?? 0);
    await withReport("kind" in b ? b : { ...b, spentUsd }, async (candidate) => {
      const comparison = await compareRuns(baseline, candidate);
      if (options.maxDrop !== undefined) comparison.gates.push(baselineGate(comparison, options.maxDrop));
      await deliver(comparison, options);
    });
  });
}
