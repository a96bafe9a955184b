import { existsSync } from "node:fs";
import { join } from "node:path";
import { badInput } from "../../eval/bad-input.ts";
import { oneLine } from "../../eval/format/values.ts";
import { PromptRegistry } from "../../library/registry/registry.ts";
import { catalogOf } from "../catalog.ts";
import { pickFiles, reorderedWarning, versionName } from "../folder.ts";
import type { CheckOptions } from "../options.ts";
import { EXIT, print, printJson } from "../output.ts";
import { readSettings } from "../settings.ts";
import { findProblems } from "./findings.ts";
import { driftOf, lockOf, readLock, removals, writeLock } from "./lock.ts";
import { type Problem, problemIn, problemOf } from "./problem.ts";

type LockState = "none" | "compared" | "written" | "not written";

export async function check(names: string[], options: CheckOptions): Promise<void> {
  const { prompts: folder, update } = options;
  if (options.agent && !options.url) throw badInput("Agents live on a deployment, so --agent needs --url.");
  if (update && names.length > 0)
    throw badInput("The lock file covers the whole folder, so --update takes no names.");
  const { prompts: all, faults } = await new PromptRegistry(folder).scan();
  const allLoaded = faults.length === 0;
  // A prompt that seems to be missing may be in a file that did not load, so then all are checked.
  const files = allLoaded ? pickFiles(all, names, folder) : all;
  const catalog = catalogOf(await readSettings());
  const current = await lockOf(files, catalog);
  const problems = [
    ...faults.map((fault) => problemOf(fault, folder)),
    ...(await findProblems(files, names, catalog, options, current.failures)),
  ];

  const path = options.lock ?? join(folder, "preamble.lock.json");
  if (update) {
    if (allLoaded) await writeLock(path, current.lock);
    return report(problems, files.length, allLoaded ? "written" : "not written", options);
  }
  if (options.lock === undefined && !existsSync(path)) return report(problems, files.length, "none", options);
  const locked = await readLock(path);
  for (const file of files) {
    const { earlier } = file.file;
    if (earlier && locked.get(versionName(file))?.fingerprint === earlier.fingerprint) {
      const { lock } = await lockOf([earlier], catalog);
      problems.push(problemIn(file, reorderedWarning(file, "The lock file")), ...driftOf(file, locked, lock));
    } else problems.push(...driftOf(file, locked, current.lock));
  }
  if (allLoaded && names.length === 0) problems.push(...removals(path, locked, all));
  report(problems, files.length, "compared", options);
}

function report(problems: Problem[], checked: number, lock: LockState, { strict, json }: CheckOptions): void {
  const count = (wanted: Problem["severity"]): number =>
    problems.filter(({ severity }) => severity === wanted).length;
  const [errors, warnings] = [count("error"), count("warning")];
  const passed = errors + (strict ? warnings : 0) === 0;
  if (!passed) process.exitCode = EXIT.gateFailed;
  if (json) {
    printJson({ passed, checked, lock, findings: problems });
    return;
  }
  for (const { file, line, severity, message, code } of problems) {
    print(oneLine(`${file}:${line}: ${severity}: ${message} [${code}]`));
  }
  print(`Versions: ${checked}. Errors: ${errors}. Warnings: ${warnings}. Lock file: ${lock}.`);
}
