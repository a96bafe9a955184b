import { type Command, Option } from "commander";
import { examples, jsonOption, promptsOption } from "../options.ts";

export function addCheck(program: Command): void {
  program
    .command("check")
    .description("Find what breaks the cache, or will fail, in prompt files. Needs no key and no server.")
    .argument("[names...]", "only these prompts, each as name or name@v2 (default: all)")
    .addOption(promptsOption())
    .option("--update", "write the lock file, against which later checks fail on drift")
    .option("--lock <file>", "the lock file (default: preamble.lock.json in the prompts' folder)")
    .option("--strict", "fail on warnings too")
    .addOption(new Option("--model <id>", "in place of each prompt's model"))
    .option("--url [url]", "use a deployment's agents, labels and traffic (alone: PREAMBLE_URL)")
    .option("--agent <id>", "with --url, the agent that runs the prompts (default: each one's own)")
    .addOption(jsonOption())
    .addHelpText("after", examples("check", "check --update", "check summarize --url"))
    .action(async (names, options) => (await import("./check.ts")).check(names, options));
}
