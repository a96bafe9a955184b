import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { PromptVersion } from "../../client/index.ts";
import { copiesOf } from "../../core/prompts/copies.ts";
import { formatPromptFile } from "../../core/prompts/file.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { badInput } from "../../eval/bad-input.ts";
import { type FilePrompt, PromptRegistry } from "../../library/registry/registry.ts";
import { connect } from "../deployment.ts";
import { versionName } from "../folder.ts";
import type { SyncOptions } from "../options.ts";
import { EXIT, print, printJson } from "../output.ts";
import { describeChange, detailChanges } from "./details.ts";
import { isSame } from "./mismatch.ts";
import { readStored, type Stored, versionsByName } from "./stored.ts";

/** A line diff takes time in proportion to the length times the number of changes. */
const MAX_CHANGED_LINES = 5000;

const MEANINGS = {
  edited: "differs from the stored version of that number",
  local: "is not pushed",
  stored: "is not pulled",
  details: "has another description, note or tags than the deployment",
};

interface Difference {
  ref: string;
  status: keyof typeof MEANINGS;
  patch?: string;
}

export async function diff(names: string[], options: SyncOptions): Promise<void> {
  const wanted = names.length > 0 ? new Set(names) : undefined;
  const files = (await new PromptRegistry(options.prompts).list()).filter(
    ({ name }) => wanted?.has(name) ?? true,
  );
  const stored = await readStored(await connect(options.url), wanted);
  const stray = names.find((name) => !stored.has(name) && !files.some((file) => file.name === name));
  if (stray !== undefined)
    throw badInput(`Neither ${options.prompts} nor the deployment has a prompt "${stray}".`);

  const local = new Set(files.map(versionName));
  const differences: Difference[] = [
    ...files.flatMap((file) => compare(file, stored.get(file.name))),
    ...[...stored.values()]
      .flatMap(versionsByName)
      .filter((version) => !local.has(versionName(version)))
      .map(({ ref }): Difference => ({ ref, status: "stored" })),
    ...detailChanges(files, stored).map((change): Difference => {
      const patch = `${describeChange(change)}:\n-${JSON.stringify(change.stored)}\n+${JSON.stringify(change.local ?? "")}\n`;
      return { ref: change.file.ref, status: "details", patch };
    }),
  ];
  if (differences.length > 0) process.exitCode = EXIT.gateFailed;
  if (options.json) return printJson({ differences });
  for (const { ref, status, patch = "" } of differences) print(`${ref} ${MEANINGS[status]}.\n${patch}`);
  if (differences.length === 0) print(`${options.prompts} and the deployment hold the same versions.`);
}

/** A new version is shown against the one that callers get now. */
function compare(file: FilePrompt, stored: Stored | undefined): Difference[] {
  const twin = stored?.versions.get(file.version);
  if (twin)
    return isSame(twin, file) ? [] : [{ ref: file.ref, status: "edited", patch: patchOf(twin, file) }];
  const live = stored?.prompt.labels.find(({ name }) => name === PRODUCTION) ?? stored?.prompt;
  return [
    { ref: file.ref, status: "local", patch: patchOf(live && stored?.versions.get(live.version), file) },
  ];
}

function patchOf(before: PromptVersion | undefined, file: FilePrompt): string {
  // With equal fingerprints, the difference can only be in what the includes add.
  const textOf = (prompt: PromptVersion | FilePrompt): string =>
    formatPromptFile(
      { name: prompt.name, definition: prompt.definition },
      before?.fingerprint === file.fingerprint ? copiesOf(prompt) : undefined,
    );
  const patch = createTwoFilesPatch(
    before?.ref ?? "/dev/null",
    file.file.path,
    before ? textOf(before) : "",
    textOf(file),
    undefined,
    undefined,
    { context: 3, maxEditLength: MAX_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY },
  );
  return patch ?? `More than ${MAX_CHANGED_LINES} lines differ.\n`;
}
