import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { PromptVersion } from "../../client/index.ts";
import { copiesOf } from "../../core/prompts/copies.ts";
import { formatPromptFile, promptFileName, withDetails } from "../../core/prompts/file.ts";
import { badInput, fileError } from "../../eval/bad-input.ts";
import { columns } from "../../eval/format/terminal.ts";
import { indexOf } from "../../library/registry/file-index.ts";
import { readText } from "../../library/registry/folder.ts";
import { PromptRegistry } from "../../library/registry/registry.ts";
import { connect } from "../deployment.ts";
import { placeOf } from "../folder.ts";
import type { SyncOptions } from "../options.ts";
import { EXIT, note, print, printJson } from "../output.ts";
import { changeToJson, type DetailChange, describeChange, detailChanges, detailsFor } from "./details.ts";
import { explainMismatch, isSame } from "./mismatch.ts";
import { readStored, type Stored, versionsByName } from "./stored.ts";

interface PullStep {
  version: PromptVersion;
  path: string;
  status: "new" | "unchanged" | "overwritten" | "conflict";
  problem?: string;
}

export async function pull(names: string[], options: SyncOptions): Promise<void> {
  const { prompts: folder, dryRun, force } = options;
  const stored = await readStored(await connect(options.url), names.length > 0 ? new Set(names) : undefined);
  const stray = names.find((name) => !stored.has(name));
  if (stray !== undefined) {
    throw badInput(
      `The deployment has no prompt "${stray}". Give a prompt's name, or a folder with --prompts.`,
    );
  }
  const versions = [...stored.values()].flatMap(versionsByName);
  const steps = await placeFiles(folder, versions);
  const refs = new Set(versions.map(({ ref }) => ref));
  async function write({ version, path, status }: PullStep): Promise<void> {
    const copies = copiesOf(version, (ref) => !refs.has(ref));
    const owner = stored.get(version.name);
    const details = owner && detailsFor(owner, version.version);
    if (!dryRun)
      await save(
        folder,
        path,
        formatPromptFile({ ...version, details }, copies),
        status === "new" ? "wx" : "w",
      );
  }

  // Write new files first: an existing file may not load until the files that it includes exist.
  for (const step of steps) if (step.status === "new") await write(step);
  await findEdits(folder, steps);
  while (force && steps.some(isConflict)) {
    for (const step of causesAmong(steps.filter(isConflict))) {
      step.status = "overwritten";
      await write(step);
    }
    await findEdits(folder, steps);
  }
  report(steps, await pullDetails(stored, options), [...stored.values()], options);
}

/** Adds to the files the details that they lack. One that they give is a local edit. Returns what it set. */
async function pullDetails(
  stored: Map<string, Stored>,
  { prompts: folder, dryRun, force }: SyncOptions,
): Promise<DetailChange[]> {
  if (!existsSync(folder)) return [];
  const taken: DetailChange[] = [];
  for (const change of detailChanges((await new PromptRegistry(folder).scan()).prompts, stored)) {
    const { file, field } = change;
    if (change.local !== undefined && !force) {
      note(
        `${placeOf(file, { path: `/${field}` })}: error: On the deployment, ${describeChange(change)} is ${JSON.stringify(change.stored)}. The file's was kept; --force overwrites it.`,
      );
      process.exitCode = EXIT.gateFailed;
      continue;
    }
    const { path } = file.file;
    if (!dryRun) await save(folder, path, withDetails(await readText(path), { [field]: change.stored }), "w");
    taken.push(change);
  }
  return taken;
}

function isConflict({ status }: PullStep): boolean {
  return status === "conflict";
}

/** The conflicts to restore first. A file that includes one of them may differ for that reason alone. */
function causesAmong(conflicts: PullStep[]): PullStep[] {
  const refs = new Set(conflicts.map(({ version }) => version.ref));
  return conflicts.filter(({ version }) => !version.definition.includes?.some((ref) => refs.has(ref)));
}

/** A version's file is the one that already has its name and number, however that is spelt. */
async function placeFiles(folder: string, versions: PromptVersion[]): Promise<PullStep[]> {
  const fileNames = existsSync(folder) ? await readdir(folder).catch(refused("read", folder)) : [];
  const index = indexOf(fileNames);
  const allNames = [...new Set([...versions.map(({ name }) => name), ...index.stems])];
  return versions.map((version) => {
    const present = index.versionsOf(version.name).find((entry) => entry.version === version.version);
    const fileName = present?.fileName ?? promptFileName(version.name, version.version, allNames);
    return { version, path: join(folder, fileName), status: present ? "unchanged" : "new" };
  });
}

/** Marks the files that were already there, and do not hold the stored text. */
async function findEdits(folder: string, steps: PullStep[]): Promise<void> {
  const present = steps.filter(({ status }) => status === "unchanged" || status === "conflict");
  if (present.length === 0) return;
  const { prompts } = await new PromptRegistry(folder).scan();
  const byPath = new Map(prompts.map((prompt) => [prompt.file.path, prompt]));
  for (const step of present) {
    const local = byPath.get(step.path);
    step.status = local && isSame(local, step.version) ? "unchanged" : "conflict";
    step.problem = local
      ? explainMismatch(local, step.version)
      : "The file does not load. preamble check says why.";
  }
}

async function save(folder: string, path: string, text: string, flag: "w" | "wx"): Promise<void> {
  await mkdir(folder, { recursive: true }).catch(refused("write", folder));
  await writeFile(path, text, { flag }).catch(refused("write", path));
}

function refused(action: "read" | "write", path: string): (error: unknown) => never {
  return (error) => {
    throw fileError(action, path, error);
  };
}

function report(
  steps: PullStep[],
  details: DetailChange[],
  stored: Stored[],
  { json, dryRun }: SyncOptions,
): void {
  const count = (wanted: PullStep["status"]): number =>
    steps.filter(({ status }) => status === wanted).length;
  for (const { prompt, versions } of stored) {
    if (![...versions.keys()].some((version) => version <= prompt.nameFloor)) continue;
    const reason = "the name had those numbers under another prompt";
    note(`note: "${prompt.name}" has no files up to v${prompt.nameFloor}, as ${reason}.`);
  }
  for (const { status, path, problem } of steps) {
    if (status !== "conflict") continue;
    note(`${path}:1: error: ${problem} It was kept; --force overwrites it.`);
    process.exitCode = EXIT.gateFailed;
  }
  if (json) {
    printJson({
      versions: steps.map(({ version, path, status }) => ({ ref: version.ref, file: path, status })),
      details: details.map(changeToJson),
    });
    return;
  }
  const verbs = dryRun ? ["would write", "would overwrite"] : ["wrote", "overwrote"];
  const written = steps.filter(({ status }) => status === "new" || status === "overwritten");
  const rows = written.map(({ status, path }) => [verbs[status === "new" ? 0 : 1] ?? "", path]);
  if (rows.length > 0) print(columns(rows));
  for (const change of details) print(`${verbs[0]}  ${describeChange(change)}`);
  const kept = count("conflict") > 0 ? `, ${count("conflict")} kept with local edits` : "";
  print(`${written.length} ${dryRun ? "to write" : "written"}, ${count("unchanged")} unchanged${kept}.`);
}
