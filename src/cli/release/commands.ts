import { type Command, InvalidArgumentError } from "commander";
import { dryRunOption, each, examples, jsonOption, urlOption } from "../options.ts";

function withMove(command: Command): Command {
  return command
    .option("--label <name>", "the label to move", "production")
    .option("--from <vN>", "fail unless the label is at this version", versionNumber)
    .option(
      "--ignore-variable <name>",
      "let callers send a variable that the version lacks; repeat it",
      each(String),
    )
    .option("--no-ignore", "drop the variables that the label ignores now")
    .option("--force", "move even if recent callers would break")
    .addOption(dryRunOption())
    .addOption(urlOption())
    .addOption(jsonOption());
}

export function addRelease(program: Command): void {
  const promote = program
    .command("promote")
    .description("Point a label at a version, for all calls or as a canary.")
    .argument(
      "<prompt>",
      "name@v2 or name@staging; a bare name means the running canary, else the newest version",
    )
    .option("--canary <percent>", "send only this share of users and sessions to the version", percent)
    .option("--guard", "with --canary: roll it back by itself if it is worse on errors, grounding or a score")
    .option("--no-guard", "with --canary: stop guarding it");
  withMove(promote)
    .addHelpText(
      "after",
      examples("promote summarize@v2 --canary 10 --guard", "promote summarize@v2 --from v1"),
    )
    .action(async (reference, options) => (await import("./move.ts")).promote(reference, options));

  const rollback = program
    .command("rollback")
    .description("End a label's canary or, with none, move it back one position.")
    .argument("<prompt>", "a name, or name@label");
  withMove(rollback)
    .addHelpText("after", examples("rollback summarize", "rollback summarize --ignore-variable tone"))
    .action(async (reference, options, command: Command) => {
      const isLabelGiven = command.getOptionValueSource("label") === "cli";
      await (await import("./move.ts")).rollback(reference, options, isLabelGiven);
    });

  program
    .command("verdict")
    .description("Compare a canary with the main version. Exits with 1 if it is worse.")
    .argument("<prompt>", "a name, or name@label")
    .addOption(urlOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("verdict summarize"))
    .action(async (reference, options) => (await import("./verdict.ts")).showVerdict(reference, options));

  program
    .command("labels")
    .description("Show where each label points.")
    .argument("[names...]", "only these prompts (default: all)")
    .addOption(urlOption())
    .addOption(jsonOption())
    .action(async (names, options) => (await import("./status.ts")).showLabels(names, options));
}

function versionNumber(text: string): number {
  if (/^v?[1-9]\d{0,8}$/i.test(text)) return Number(text.replace(/^v/i, ""));
  throw new InvalidArgumentError("Expected a version, such as v3.");
}

/** A bare 0.1 could be meant as a tenth, so a share under 1% needs its sign. */
function percent(text: string): number {
  const number = /^\d*\.?\d+%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (number < 100 && (number >= 1 || (number > 0 && text.endsWith("%")))) return number;
  throw new InvalidArgumentError("Expected a percentage above 0 and under 100, such as 10 or 0.5%.");
}
