import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, mkdir, readFile, realpath, rename, stat, writeFile } from "node:fs/promises";
import { dirname, extname, join, parse } from "node:path";
import { type Document, WORD_TYPE } from "../../../core/documents/document.ts";
import { parseJson } from "../../../core/lib/json-exact.ts";
import { badInput, fileError } from "../../bad-input.ts";
import { mediaTypeOfBytes } from "../../document-file.ts";
import { fold } from "../headings.ts";
import { csvRecords, delimiterOf, readRows } from "../rows.ts";
import { withCsvRows } from "./csv.ts";
import type { NewCase } from "./new-case.ts";

const BYTE_ORDER_MARK = "\uFEFF";

/** The ids in a golden set, which need not exist yet. One that cannot be read is refused, and so never rewritten. */
export async function readCaseIds(path: string): Promise<Set<string>> {
  if (extname(path).toLowerCase() === ".xlsx")
    throw badInput(`Preamble cannot add to a workbook. Add to a .csv file, and paste its rows into ${path}.`);
  const rows = readRows(path);
  const ids = new Set<string>();
  if (!existsSync(path) || (await stat(path)).size === 0) return ids;
  for await (const { entries } of rows) {
    for (const [column, value] of entries) if (fold(column) === "id") ids.add(String(value));
  }
  return ids;
}

/** Writes a case's documents to files beside the golden set, and returns the case with their paths in their place. */
export async function writeDocuments(goldenSet: string, newCase: NewCase<Document>): Promise<NewCase> {
  const documents: object[] = [];
  for (const { text = "", data, mediaType, ...options } of newCase.documents) {
    const bytes = data === undefined ? Buffer.from(text) : Buffer.from(data, "base64");
    // A file is read by its first bytes, and text that quotes a PDF's would be taken for one.
    if (data === undefined && mediaTypeOfBytes(bytes)) {
      documents.push({ ...options, text });
      continue;
    }
    const extension = mediaType === WORD_TYPE ? "docx" : (mediaType?.split("/")[1] ?? "txt");
    // A file is named for its bytes, so runs share it, and nothing that a caller wrote becomes a path.
    const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 16);
    const path = `${parse(goldenSet).name}-documents/${hash}.${extension}`;
    await replaceFile(join(dirname(goldenSet), path), bytes);
    documents.push({ ...options, path });
  }
  return { ...newCase, documents };
}

/** Keeps the set's format, indentation or delimiter, line ends and byte-order mark. */
export async function appendCases(path: string, cases: NewCase[]): Promise<void> {
  const saved = existsSync(path) ? await readFile(path, "utf8") : "";
  // Excel takes a CSV file with no mark for another encoding.
  const hasMark = saved === "" ? extname(path).toLowerCase() === ".csv" : saved.startsWith(BYTE_ORDER_MARK);
  const text = await withCases(path, saved.replace(/^\uFEFF/, ""), cases);
  await replaceFile(path, hasMark ? BYTE_ORDER_MARK + text : text);
}

async function withCases(path: string, text: string, cases: NewCase[]): Promise<string> {
  const lineEnd = /\r?\n/.exec(text)?.[0] ?? "\n";
  const extension = extname(path).toLowerCase();
  if (extension === ".json") {
    const file: unknown[] | { cases: unknown[] } = text ? parseJson(text) : { cases: [] };
    (Array.isArray(file) ? file : file.cases).push(...cases);
    const indent = /^[ \t]+/m.exec(text)?.[0] ?? 2;
    return `${JSON.stringify(file, null, indent)}\n`.replaceAll("\n", lineEnd);
  }
  if (extension === ".jsonl" || extension === ".ndjson") {
    const lines = cases.map((newCase) => JSON.stringify(newCase) + lineEnd);
    return [text, text === "" || text.endsWith("\n") ? "" : lineEnd, ...lines].join("");
  }
  if (text === "") return withCsvRows([], cases, extension === ".tsv" ? "\t" : ",", lineEnd);
  const delimiter = await delimiterOf(path);
  const records: string[][] = [];
  for await (const record of csvRecords(path, delimiter)) records.push(record);
  return withCsvRows(records, cases, delimiter, lineEnd);
}

/** Through a second file, so that an interruption leaves the old one whole. */
async function replaceFile(path: string, content: string | Buffer): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    const exists = existsSync(path);
    const target = exists ? await realpath(path) : path;
    // Runs that share a document write it at the same time.
    const draft = `${target}.${randomUUID()}.tmp`;
    await writeFile(draft, content);
    if (exists) await chmod(draft, (await stat(target)).mode);
    await rename(draft, target);
  } catch (error) {
    throw fileError("write", path, error);
  }
}
