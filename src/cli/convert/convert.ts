import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promptFileName } from "../../core/prompts/file.ts";
import { withLineFeeds } from "../../core/prompts/fingerprint.ts";
import { fileError } from "../../eval/bad-input.ts";
import { indexOf } from "../../library/registry/file-index.ts";
import { readText } from "../../library/registry/folder.ts";
import { EXIT, note, print, printJson } from "../output.ts";
import type { Conversion, Remark } from "./conversion.ts";
import type { Format } from "./format.ts";
import { readPrompts } from "./read.ts";
import { toPromptFile } from "./to-file.ts";

interface ConvertOptions {
  prompts: string;
  from?: Format;
  dryRun?: boolean;
  json?: boolean;
}

interface Outcome {
  source: string;
  name: string;
  version: number;
  status: "new" | "unchanged" | "failed";
  file?: string;
  remarks: Remark[];
}

export async function convert(paths: string[], options: ConvertOptions): Promise<void> {
  const { prompts: folder, dryRun } = options;
  const all: [source: string, Conversion][] = [];
  for (const path of paths)
    for (const conversion of await readPrompts(path, options.from)) all.push([path, conversion]);
  const index = indexOf(
    existsSync(folder)
      ? await readdir(folder).catch((error) => Promise.reject(fileError("read", folder, error)))
      : [],
  );
  const names = [...new Set([...all.map(([, { name }]) => name), ...index.stems])];
  const written = new Map<string, string>();

  async function place(conversion: Conversion): Promise<Pick<Outcome, "status" | "file">> {
    const { name, version } = conversion;
    const text = await toPromptFile(conversion);
    if (text === undefined) return { status: "failed" };
    const present = index.versionsOf(name).find((entry) => entry.version === version);
    const file = join(folder, present?.fileName ?? promptFileName(name, version, names));
    const before = written.get(file) ?? (present && withLineFeeds(await readText(file).catch(() => "")));
    if (before === text) return { status: "unchanged", file };
    if (before !== undefined) {
      conversion.stop(
        conversion.line,
        `${file} has other text, and is not overwritten. Move it away, or choose another folder with --prompts.`,
      );
      return { status: "failed" };
    }
    written.set(file, text);
    try {
      if (!dryRun) await mkdir(folder, { recursive: true }).then(() => writeFile(file, text, { flag: "wx" }));
    } catch (error) {
      throw fileError("write", file, error);
    }
    return { status: "new", file };
  }

  const outcomes: Outcome[] = [];
  for (const [source, conversion] of all) {
    const { name, version, remarks } = conversion;
    outcomes.push({
      source,
      name,
      version,
      ...(await place(conversion)),
      remarks: remarks.sort((a, b) => a.line - b.line),
    });
  }
  report(outcomes, options);
}

function report(outcomes: Outcome[], { json, dryRun }: ConvertOptions): void {
  const count = (wanted: Outcome["status"]): number =>
    outcomes.filter(({ status }) => status === wanted).length;
  if (count("failed") > 0) process.exitCode = EXIT.gateFailed;
  if (json) {
    printJson({ prompts: outcomes });
    return;
  }
  for (const { source, status, file, remarks } of outcomes) {
    if (status === "new") print(`${dryRun ? "would write" : "wrote"}  ${file}`);
    for (const { severity, line, message, file = source } of remarks)
      note(`${file}:${line}: ${severity}: ${message}`);
  }
  print(
    `${count("new")} ${dryRun ? "to write" : "written"}, ${count("unchanged")} unchanged, ${count("failed")} not converted.`,
  );
}
