import type { Command } from "commander";
import { dryRunOption, examples, liveOption, withCall } from "../options.ts";
import type { BatchOptions } from "./options.ts";

export function addBatch(program: Command): void {
  const command = program
    .command("batch")
    .description("Run a prompt over many documents at half price, in Message Batches.")
    .argument("<prompt>", "name, name@v2 or name@v2+a1b2c3d4; with --url also name@label")
    .argument("<files...>", "the documents, or folders of them")
    .requiredOption("-o, --out <file>", "the results, as .jsonl or .csv")
    .option("--questions <file>", "to ask of each document: .txt with one a line, or .csv, .jsonl or .json");
  withCall(command)
    .option("--fresh", "ask again what an unfinished run has had answered")
    .addOption(dryRunOption())
    .addOption(liveOption())
    .addHelpText(
      "after",
      examples(
        "batch extract_contract contracts/ --out terms.csv",
        "batch review contracts/*.pdf --questions questions.txt --out answers.jsonl",
      ),
    )
    .action(async (reference: string, paths: string[], options: BatchOptions) => {
      if (options.questions !== undefined && options.question !== undefined)
        command.error("error: give --question or --questions, not both");
      const { batch } = await import("./batch.ts");
      await batch(reference, paths, options);
    });
}
