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

export function addRun(program: Command): void {
  const command = program.command("run").description("Call a prompt once and stream its answer.");
  withCall(withPrompt(command).addOption(inputOption()))
    .addOption(liveOption())
    .addHelpText("after", examples("run --prompt summarize@v1 --var max_words=60 --input contract.txt"))
    .action(async (_, options: CallOptions) => {
      const { answer } = await import("./answer.ts");
      await answer(promptOf(command), options, "any");
    });
}
