import { randomUUID } from "node:crypto";
import { rename, rm, stat, writeFile } from "node:fs/promises";
import { readRecord } from "../../contract/transfer-record.ts";
import { PreambleError } from "../../core/errors.ts";
import { newId } from "../../core/lib/ids.ts";
import { splitLines } from "../../core/lib/lines.ts";
import { badInput, fileError } from "../../eval/bad-input.ts";
import { count } from "../../eval/format/values.ts";
import { readChunks } from "../../eval/text-file.ts";
import { connect } from "../deployment.ts";
import type { DeploymentOptions } from "../options.ts";
import { note, print, printAll, printJson } from "../output.ts";

/** The file takes its name only once it is whole, so a failed export leaves the last backup as it was. */
export async function exportTo(file: string | undefined, { url }: DeploymentOptions): Promise<void> {
  const pages = (await connect(url)).transfer.export();
  if (file === undefined || file === "-") return printAll(pages);
  if (await isStream(file)) throw badInput(`${file} is not a file. To write to a pipe, leave the name out.`);
  const unfinished = `${file}.${randomUUID().slice(0, 8)}.partial`;
  try {
    // It holds every transcript, so only its owner may read it.
    await writeFile(unfinished, pages, { mode: 0o600, flag: "wx", flush: true });
    await rename(unfinished, file);
  } catch (error) {
    await rm(unfinished, { force: true });
    throw error instanceof PreambleError ? error : fileError("write", file, error);
  }
  note(`Exported to ${file}.`);
}

export async function importFrom(
  file: string,
  { url, json, skipConflicts }: DeploymentOptions & { skipConflicts?: boolean },
): Promise<void> {
  if (file === "-" || (await isStream(file))) {
    throw badInput(
      "An export is read more than once, first to see that it is whole. Save it as a file, and name that.",
    );
  }
  const client = await connect(url);
  const anyAgent = newId("ag");
  // A deployment checks each part as it comes. This finds a damaged record before the first part is sent.
  for await (const line of splitLines(readChunks(file))) readRecord(line, anyAgent);
  const summary = await client.transfer.import(() => readChunks(file), { skipConflicts });
  if (json) return printJson(summary);
  for (const { line, message } of summary.skipped) note(`${file}:${line}: skipped: ${message}`);
  print(
    `${count(summary.created, "record")} imported, ${summary.unchanged} already there, ${summary.skipped.length} skipped.`,
  );
}

/** A pipe or a device. */
async function isStream(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  return found !== undefined && !found.isFile() && !found.isDirectory();
}
