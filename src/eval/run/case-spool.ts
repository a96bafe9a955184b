import { appendFileSync, closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { CaseResult } from "../report.ts";
import { readLines } from "../text-file.ts";

/** A run's scored cases, in a temporary file that each report format reads in its turn. */
export class Spool implements AsyncIterable<CaseResult> {
  readonly #folder = mkdtempSync(join(tmpdir(), "preamble-"));
  readonly #path = join(this.#folder, "cases.jsonl");
  readonly #file = openSync(this.#path, "a");

  add(result: CaseResult): void {
    appendFileSync(this.#file, `${JSON.stringify(result)}\n`);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<CaseResult> {
    for await (const line of readLines(this.#path)) yield parseJson(line);
  }

  remove(): void {
    closeSync(this.#file);
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
