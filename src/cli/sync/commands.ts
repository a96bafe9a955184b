import type { Command } from "commander";
import { dryRunOption, examples, jsonOption, promptsOption, urlOption } from "../options.ts";

function syncCommand(program: Command, name: string, description: string): Command {
  return program
    .command(name)
    .description(description)
    .argument("[names...]", "only these prompts (default: all)")
    .addOption(promptsOption())
    .addOption(urlOption())
    .addOption(jsonOption());
}

export function addSync(program: Command): void {
  syncCommand(program, "push", "Store the prompt files that a deployment lacks. Moves no label.")
    .addOption(dryRunOption())
    .addHelpText("after", examples("push --dry-run", "push summarize --url https://preamble.example.com"))
    .action(async (names, options) => (await import("./push.ts")).push(names, options));

  syncCommand(program, "pull", "Write a deployment's prompts to files. Keeps local edits.")
    .addOption(dryRunOption())
    .option("--force", "overwrite a file that differs from the stored version")
    .action(async (names, options) => (await import("./pull.ts")).pull(names, options));

  syncCommand(
    program,
    "diff",
    "Show how the prompt files differ from a deployment. Fails if they do.",
  ).action(async (names, options) => (await import("./diff.ts")).diff(names, options));
}
