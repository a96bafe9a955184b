import { type Command, Option } from "commander";
import { examples, jsonOption, share, urlOption, wholeNumber } from "../options.ts";

export function addCases(program: Command): void {
  program
    .command("cases")
    .description("Turn a deployment's runs into test cases.")
    .command("add")
    .description("Append runs and their documents to a golden set, for a person to confirm.")
    .argument("[runs...]", "the ids of runs, or none to choose them with --prompt and the filters")
    .requiredOption("--to <file>", "the golden set: .json, .jsonl or .csv. It is made if it is missing")
    .option("-p, --prompt <ref>", "runs of this prompt: name, or name@v2 for one version")
    .option("--score <name>", "runs that have this score, at or under --max-score")
    .option("--max-score <share>", "with --score (default: 0.5)", share)
    .option("--max-grounding <share>", "runs with a grounding ratio at or under this", share)
    .addOption(new Option("--status <status>", "runs that ended so").choices(["succeeded", "failed"]))
    .option("--since <date>", "runs from this UTC date or time on")
    .option("--limit <n>", "the most cases that a filter adds, newest first", wholeNumber, 20)
    .addOption(urlOption())
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(
        "cases add turn_1xk2qHQMhMFVFwEw --to golden/summarize.json",
        "cases add --prompt summarize@v2 --score helpful --to golden/summarize.csv",
      ),
    )
    .action(async (runIds, options) => (await import("./add.ts")).addRunsAsCases(runIds, options));
}
