import { type Command, Option } from "commander";
import type { StreamedReport } from "../../eval/report.ts";
import { examples, share, withCall } from "../options.ts";
import type { Plan } from "./measure.ts";
import { type CompareOptions, withMeasure } from "./options.ts";

export function addCompare(program: Command): void {
  const command = program
    .command("compare")
    .description("Pair two runs case by case: what was fixed, what broke, and the cost.")
    .argument("<baseline>", "a report (.json), or a prompt to run now")
    .argument("<candidate>", "the same");
  withMeasure(withCall(command))
    .addOption(new Option("--baseline-model <id>", "the model of the baseline alone").conflicts("url"))
    .addOption(new Option("--candidate-model <id>", "the model of the candidate alone").conflicts("url"))
    .optionsGroup("Gates (exit status 1):")
    .option("--max-drop <share>", "how far a field may fall below the baseline (default: no gate)", share)
    .addHelpText(
      "after",
      examples(
        "compare extract_contract@v1 extract_contract@v2",
        "compare extract_contract extract_contract --candidate-model claude-haiku-5-5",
        "compare main.json branch.json --max-drop 0",
      ),
    )
    .action(compare);
}

async function compare(first: string, second: string, options: CompareOptions): Promise<void> {
  const { assertComparable, assertFinished, compareRuns } = await import("../../eval/compare/compare.ts");
  const { badInput } = await import("../../eval/bad-input.ts");
  const { baselineGate } = await import("../../eval/gates.ts");
  const { readReport } = await import("../../eval/report-file.ts");
  const { deliver, measure, plan } = await import("./measure.ts");

  // Both are checked before either is run.
  const open = async (name: string, model?: string, role?: string): Promise<StreamedReport | Plan> => {
    if (!/\.json$/i.test(name))
      return { ...(await plan(name, { ...options, model: model ?? options.model })), role };
    if (model)
      throw badInput(`${name} is a finished report, so it cannot run on ${model}. Name a prompt instead.`);
    return readReport(name);
  };
  const a = await open(first, options.baselineModel);
  const b = await open(second, options.candidateModel, "candidate");
  if ("kind" in a && "target" in b) await assertComparable(a, b.target.simulated, b.goldenSet.cases());
  if ("kind" in b && "target" in a) await assertComparable(b, a.target.simulated, a.goldenSet.cases());

  const withReport = (side: typeof a, use: (report: StreamedReport) => Promise<void>): Promise<void> =>
    "kind" in side ? use(side) : measure(side, options, use);
  await withReport(a, async (baseline) => {
    assertFinished(baseline);
    // One --max-cost covers both runs.
    const { costUsd, judgeCostUsd } = baseline.summary;
    const spentUsd = "kind" in a ? 0 : (costUsd ?? 0) + (judgeCostUsd ?? 0);
    await withReport("kind" in b ? b : { ...b, spentUsd }, async (candidate) => {
      const comparison = await compareRuns(baseline, candidate);
      if (options.maxDrop !== undefined) comparison.gates.push(baselineGate(comparison, options.maxDrop));
      await deliver(comparison, options);
    });
  });
}
