import { createRequire } from "node:module";
import { Command } from "commander";
import { addAudit } from "./audit.ts";
import { addBatch } from "./batch/command.ts";
import { addCall } from "./call/commands.ts";
import { addRender } from "./call/render.ts";
import { addCases } from "./cases/command.ts";
import { addCheck } from "./check/command.ts";
import { addConvert } from "./convert/command.ts";
import { addErase } from "./erase.ts";
import { addCompare } from "./eval/compare.ts";
import { addEval } from "./eval/eval.ts";
import { addInit } from "./init/command.ts";
import { addRelease } from "./release/commands.ts";
import { addSync } from "./sync/commands.ts";
import { addTransfer } from "./transfer/commands.ts";

// A command's file imports only its options, and the rest inside its action, so that --help loads nothing heavy.
const COMMANDS = [
  addInit,
  addConvert,
  addRender,
  addCall,
  addBatch,
  addEval,
  addCompare,
  addCases,
  addCheck,
  addSync,
  addRelease,
  addAudit,
  addTransfer,
  addErase,
];

/** Throws a `CommanderError` where commander would exit. */
export function createProgram(): Command {
  const program = new Command("preamble")
    .description("Render, run, measure and release prompts: from files, or on a deployment with --url.")
    .version(createRequire(import.meta.url)("../../package.json").version)
    .showHelpAfterError("Add --help for the options.")
    .addHelpText("after", "\nExit status: 0 passed, 1 a gate failed, 2 it could not run.")
    .exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}
