import type { Command } from "commander";
import {
  type CallOptions,
  examples,
  inputOption,
  liveOption,
  promptOf,
  withCall,
  withPrompt,
} from "../options.ts";
import type { Wanted } from "./answer.ts";

export function addCall(program: Command): void {
  withAnswer(program.command("run"), "any")
    .description("Call a prompt once and stream its answer.")
    .addHelpText("after", examples("run --prompt summarize@v1 --var max_words=60 --input contract.txt"));

  withAnswer(program.command("extract"), "object")
    .description("Get a validated object, and the quotes that prove it.")
    .addHelpText(
      "after",
      examples("extract --prompt extract_contract@v2 --input contract.txt > contract.json"),
    );
}

function withAnswer(command: Command, wants: Wanted): Command {
  return withCall(withPrompt(command).addOption(inputOption()))
    .addOption(liveOption())
    .action(async (_, options: CallOptions) => {
      const { answer } = await import("./answer.ts");
      await answer(promptOf(command), options, wants);
    });
}
