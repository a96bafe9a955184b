import type { Command } from "commander";
import { badInput } from "../eval/bad-input.ts";
import { type DeploymentOptions, examples, jsonOption, urlOption } from "./options.ts";
import { print, printJson } from "./output.ts";

export function addErase(program: Command): void {
  program
    .command("erase")
    .description(
      "Erase a user for good: their sessions, records, text and id. The account's bill stays the same.",
    )
    .argument("<userId>", "as calls gave it")
    .option("--yes", "confirm, since this cannot be undone")
    .addOption(urlOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("erase user_123 --yes"))
    .action(erase);
}

async function erase(userId: string, options: DeploymentOptions & { yes?: boolean }): Promise<void> {
  if (!options.yes) throw badInput(`Erasing "${userId}" cannot be undone. Add --yes to go ahead.`);
  const client = await (await import("./deployment.ts")).connect(options.url);
  const { finished } = await client.users.delete(userId);
  if (options.json) return printJson({ userId, finished });
  print(
    finished
      ? `Erased "${userId}".`
      : `Erasing "${userId}". There is a lot, and the deployment will finish it.`,
  );
}
