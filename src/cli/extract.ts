import type { Command } from "commander";
import {
  type CallOptions,
  examples,
  inputOption,
  liveOption,
  promptOf,
  withCall,
  withPrompt,
} from "./options.ts";

export function addExtract(program: Command): void {
  const command = program
    .command("extract")
    .description("Get a validated object, and the quotes that prove it.");
  withCall(withPrompt(command).addOption(inputOption()))
    .addOption(liveOption())
    .addHelpText(
      "after",
      examples("extract --prompt extract_contract@v2 --input contract.txt > contract.json"),
    )
    .action(async (_, options: CallOptions) => {
      const { answer } = await import("./answer.ts");
      await answer(promptOf(command), options, "object");
    });
}
