import type { Command } from "commander";
import { examples } from "../options.ts";

export function addInit(program: Command): void {
  program
    .command("init")
    .description("Make a project in which npm start runs the service, and npm run deploy deploys it.")
    .argument("[dir]", "its folder", ".")
    .option("--no-install", "write the files, and leave npm install to you")
    .addHelpText("after", examples("init my-prompts"))
    .action(async (folder, options) => (await import("./init.ts")).init(folder, options));
}
