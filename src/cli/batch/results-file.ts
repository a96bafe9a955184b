import { createWriteStream } from "node:fs";
import { mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { stringify } from "csv-stringify/sync";
import type { Call } from "../../core/call.ts";
import { PreambleError } from "../../core/errors.ts";
import { isObject } from "../../core/lib/json.ts";
import { shortfallOf } from "../../core/result/incomplete.ts";
import type { RunResult } from "../../core/result/result.ts";
import { badInput, fileError } from "../../eval/bad-input.ts";
import { objectOutputOf } from "../../eval/target/target.ts";

/** How one call ended. An answer that was refused or cut short has its text, and an error too. */
export interface Answer extends Partial<Omit<RunResult, "costUsd">> {
  error?: { code: string; message: string };
  costUsd: number | null;
}

export type ResultRow = { file: string; question: string | undefined } & Answer;

/** A row leaves out what describes the request. It has no run id, since no ledger has a run by that id. */
export function answerOf(result: RunResult): Answer {
  const { id: _, prefixSignature, budget, cache, history, text, ...answer } = result;
  const error = shortfallOf(result);
  return { text: result.object === undefined ? text : undefined, ...answer, error };
}

/** An unexpected error is thrown on and ends the run, since it would hit every other document too. */
export function failureOf(error: unknown): Answer {
  if (!(error instanceof PreambleError) || error.code === "internal") throw error;
  const { costUsd = 0 } = error.details ?? {};
  return {
    error: { code: error.code, message: error.message },
    costUsd: typeof costUsd === "number" ? costUsd : null,
  };
}

/** Every text is quoted, and one that a spreadsheet would run as a formula gets an apostrophe in front. */
const CSV = {
  escape_formulas: true,
  quoted_string: true,
  record_delimiter: "windows",
  cast: { boolean: String },
} as const;
/** Without it, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

export class ResultsFile {
  readonly #path: string;
  readonly #partial: string;
  /** Undefined for JSON Lines. */
  readonly #columns: Record<string, (row: ResultRow) => unknown> | undefined;

  constructor(path: string, call: Call) {
    const type = extname(path).toLowerCase();
    if (type !== ".csv" && type !== ".jsonl")
      throw badInput(`--out takes a .jsonl or .csv file, not ${path}.`);
    this.#path = path;
    this.#partial = `${path}.partial`;
    this.#columns = type === ".csv" ? columnsFor(call) : undefined;
  }

  /** Fails now, and not hours from now, if the file cannot be written. */
  async prepare(): Promise<void> {
    if ((await stat(this.#path).catch(() => undefined))?.isDirectory())
      throw fileError("write", this.#path, { code: "EISDIR" });
    try {
      await mkdir(dirname(this.#path), { recursive: true });
      await writeFile(this.#partial, "");
      await rm(this.#partial);
    } catch (error) {
      throw fileError("write", this.#path, error);
    }
  }

  format(rows: ResultRow[]): string {
    if (!this.#columns) return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
    const cells = Object.values(this.#columns);
    return stringify(
      rows.map((row) => cells.map((cell) => cell(row))),
      CSV,
    );
  }

  /** The file is replaced whole, so a reader never sees half of it. */
  async write(formatted: Iterable<Buffer>): Promise<void> {
    try {
      await writeFile(
        this.#partial,
        this.#columns ? BYTE_ORDER_MARK + stringify([Object.keys(this.#columns)], CSV) : "",
      );
      await pipeline(formatted, createWriteStream(this.#partial, { flags: "a" }));
      await rename(this.#partial, this.#path);
    } catch (error) {
      throw fileError("write", this.#path, error);
    }
  }
}

/** An object has a column for each of its fields, where its schema lists them all. */
function columnsFor(call: Call): Record<string, (row: ResultRow) => unknown> {
  const { properties, additionalProperties, patternProperties, anyOf, oneOf, allOf } =
    objectOutputOf(call)?.schema ?? {};
  const hasOthers = additionalProperties || patternProperties || anyOf || oneOf || allOf;
  const fields = isObject(properties) && !hasOthers ? Object.keys(properties) : [];
  const byField = fields.map((name) => [
    `answer.${name}`,
    ({ object }: ResultRow) => (isObject(object) ? object[name] : undefined),
  ]);
  return {
    file: (row) => row.file,
    question: (row) => row.question,
    ...(fields.length > 0 ? Object.fromEntries(byField) : { answer: (row) => row.text ?? row.object }),
    grounding: (row) => row.grounding?.lines.join("\n"),
    warnings: (row) => row.warnings?.map(({ message }) => message).join("\n"),
    error: (row) => row.error?.message,
    simulated: (row) => row.simulated,
    cost_usd: (row) => row.costUsd,
  };
}
