import { type Command, Option } from "commander";
import { dryRunOption, examples, jsonOption, promptsOption } from "../options.ts";
import { FORMATS } from "./format.ts";

export function addConvert(program: Command): void {
  program
    .command("convert")
    .description(
      "Write prompt files from those of Langfuse, Dotprompt, Prompty or Semantic Kernel, or a list of messages.",
    )
    .argument("<files...>", "the files to read")
    .addOption(promptsOption())
    .addOption(new Option("--from <format>", "the format (default: told from each file)").choices(FORMATS))
    .addOption(dryRunOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("convert langfuse.json", "convert old/*.prompt --prompts prompts"))
    .action(async (files, options) => (await import("./convert.ts")).convert(files, options));
}
