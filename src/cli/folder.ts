import type { Finding } from "../core/check/finding.ts";
import { formatReference } from "../core/prompts/reference.ts";
import { badInput } from "../eval/bad-input.ts";
import type { FilePrompt } from "../library/registry/registry.ts";

export function versionName({ name, version }: { name: string; version: number }): string {
  return formatReference({ name, version });
}

/** The files that the arguments name, each as `name` or `name@vN`. No arguments means all of them. */
export function pickFiles(files: FilePrompt[], names: string[], folder: string): FilePrompt[] {
  if (files.length === 0) {
    throw badInput(
      `${folder} has no prompt files, which are named name@vN.md. Name their folder with --prompts.`,
    );
  }
  if (names.length === 0) return files;
  const isNamed = (file: FilePrompt, name: string): boolean => [file.name, versionName(file)].includes(name);
  const stray = names.find((name) => !files.some((file) => isNamed(file, name)));
  if (stray !== undefined) {
    throw badInput(
      `There is no prompt "${stray}" in ${folder}. Give a prompt's name, or a folder with --prompts.`,
    );
  }
  return files.filter((file) => names.some((name) => isNamed(file, name)));
}

/** `path:line`, which editors and CI logs link to. */
export function placeOf({ file }: FilePrompt, { path, line }: { path?: string; line?: number } = {}): string {
  return `${file.path}:${file.lineOf(path, line)}`;
}

/** For a file whose `earlier` reading is the one that `holder`, a lock file or a deployment, has. */
export function reorderedWarning(file: FilePrompt, holder: string): Finding {
  return {
    severity: "warning",
    code: "file_reordered",
    message: `${holder} has ${file.file.earlier?.ref}, in which keys such as "2024" are in ascending order and large integers are rounded. The file as written is ${file.fingerprint}. To use that, save it as a new version.`,
  };
}
