import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { badInput } from "../../eval/bad-input.ts";
import { hashJson } from "../../eval/golden/case.ts";
import type { BatchOptions } from "./options.ts";

export interface DocumentFile {
  path: string;
  /** A hash that names its files in the state folder. The id of each of its requests starts with this. */
  key: string;
}

export const KEY_LENGTH = 16;
/** Hidden files, Word's lock files, and what Windows leaves in a folder. */
const NOT_A_DOCUMENT = /^(\.|~\$|(Thumbs\.db|desktop\.ini)$)/i;

/** Each file once, in the order given, and a folder's by name. One that cannot be read fails later, by itself. */
export async function listDocuments(
  paths: string[],
  { out, questions = out }: BatchOptions,
): Promise<DocumentFile[]> {
  const seen = new Set([resolve(out), resolve(questions)]);
  const documents: DocumentFile[] = [];

  async function add(path: string): Promise<void> {
    if (seen.has(resolve(path))) return;
    seen.add(resolve(path));
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) {
      documents.push({ path, key: hashJson(resolve(path)).slice(0, KEY_LENGTH) });
      return;
    }
    for (const name of (await readdir(path)).sort())
      if (!NOT_A_DOCUMENT.test(name)) await add(join(path, name));
  }

  if (paths.includes("-"))
    throw badInput("A batch reads each document more than once, so it cannot take standard input.");
  for (const path of paths) await add(path);
  if (documents.length === 0) throw badInput(`There is no document in ${paths.join(", ")}.`);
  return documents;
}
