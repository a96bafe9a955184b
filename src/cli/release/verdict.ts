import { formatFigure, nameOfMeasure } from "../../core/canary/describe.ts";
import { PRODUCTION, parseReference } from "../../core/prompts/reference.ts";
import { badInput } from "../../eval/bad-input.ts";
import { columns } from "../../eval/format/terminal.ts";
import { oneLine } from "../../eval/format/values.ts";
import { connect } from "../deployment.ts";
import type { DeploymentOptions } from "../options.ts";
import { EXIT, note, print, printJson } from "../output.ts";

const WORDS = { better: "better", worse: "worse", unknown: "not yet known" };

export async function showVerdict(reference: string, { url, json }: DeploymentOptions): Promise<void> {
  const client = await connect(url);
  const { promptId, name } = await client.prompts.resolve(reference);
  const label = reference === name || reference === promptId ? PRODUCTION : parseReference(reference).label;
  if (label === undefined) throw badInput(`A canary belongs to a label. Write ${name}, or ${name}@LABEL.`);
  const result = await client.labels.verdict(promptId, label);
  if (result.verdict === "worse") process.exitCode = EXIT.gateFailed;
  if (json) return printJson(result);

  const rows = result.measures.map((each) => {
    const { main, canary, interval } = each;
    return [
      nameOfMeasure(each),
      ...[main, canary].map(({ mean, units }) => `${formatFigure(each, mean)} (${units})`),
      interval ? `${formatFigure(each, interval.low)} to ${formatFigure(each, interval.high)}` : "too few",
      WORDS[each.verdict],
    ];
  });
  const [main, canary] = [`v${result.version}`, `v${result.canaryVersion}`];
  print(columns([["Measure", `${main} (units)`, `${canary} (units)`, "Difference", "Verdict"], ...rows]));
  print(oneLine(`${name}@${label}, ${canary} against ${main}: ${WORDS[result.verdict]}`));
  if (result.full) note("Later runs are not compared. Change the canary's share to start afresh.");
}
