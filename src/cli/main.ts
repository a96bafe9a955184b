#!/usr/bin/env node
import module from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { CommanderError } from "commander";
import { EXIT, reportFailure } from "./output.ts";
import { createProgram } from "./program.ts";

// `npm run preamble` moves to the checkout's root. Other packages' scripts set INIT_CWD too, and mean to move.
const { INIT_CWD, npm_lifecycle_event, npm_package_json = "" } = process.env;
const root = resolve(fileURLToPath(import.meta.url), "../../..");
if (INIT_CWD && npm_lifecycle_event === "preamble" && dirname(npm_package_json) === root)
  process.chdir(INIT_CWD);

// Status 1 means a failed gate, so no crash may end with it, and no early exit with 0.
let finished = false;
process.on("exit", () => {
  if (!finished) process.exitCode = EXIT.couldNotRun;
});
process.on("uncaughtException", (error) => {
  reportFailure(error);
  process.exit(EXIT.couldNotRun);
});
// A reader that has seen enough, such as `head`, changes neither the work nor its verdict.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (error.code !== "EPIPE") process.exitCode = EXIT.couldNotRun;
  });
}

let json = false;
try {
  await createProgram()
    .hook("preAction", (_, command) => {
      json = command.opts().json === true;
      // An action is about to load the pipeline, and compiling that is most of a short command's time.
      module.enableCompileCache?.();
    })
    .parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) reportFailure(error, json);
  if (!(error instanceof CommanderError) || error.exitCode !== 0) process.exitCode = EXIT.couldNotRun;
}
finished = true;
