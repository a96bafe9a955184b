import type { Command } from "commander";
import { examples, jsonOption, urlOption } from "../options.ts";

export function addTransfer(program: Command): void {
  program
    .command("export")
    .description("Write an account's agents, prompts, labels and sessions as JSON Lines.")
    .argument("[file]", "where to write it (default: standard output)")
    .addOption(urlOption())
    .addHelpText("after", examples("export backup.jsonl", "export | gzip > backup.jsonl.gz"))
    .action(async (file, options) => (await import("./file.ts")).exportTo(file, options));

  program
    .command("import")
    .description("Add what an export holds and the account lacks. Overwrites nothing, and is safe to repeat.")
    .argument("<file>", "an export")
    .option("--skip-conflicts", "keep a stored agent, prompt, label or session that differs, and go on")
    .addOption(urlOption())
    .addOption(jsonOption())
    .action(async (file, options) => (await import("./file.ts")).importFrom(file, options));
}
