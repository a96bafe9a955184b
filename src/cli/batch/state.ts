import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { PreambleError } from "../../core/errors.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { Reply } from "../../core/provider.ts";
import { badInput } from "../../eval/bad-input.ts";

/** What a batch holds, noted before it is sent: the time, the number of requests, and the keys of their documents. */
export interface Upload {
  at: number;
  requests: number;
  documents: string[];
}

/** What came back for a request, and when its batch ended. */
export type Saved = { key: string; at: number } & (
  | { reply: Reply; error?: undefined }
  | { reply?: undefined; error: Pick<PreambleError, "code" | "message" | "details"> }
);

const [OPEN, REPLIES, FAILURES, ROWS, SENDING, LOCK] = [
  "open",
  "replies",
  "failures",
  "rows",
  "sending",
  "lock",
];

/**
 * All that a run has sent and received, in a folder with a file for each batch and each document, so that memory holds
 * none of it. Writes are synchronous, so nothing is lost however the process ends.
 */
export class BatchState {
  readonly #folder: string;

  constructor(folder: string, fresh = false) {
    this.#folder = folder;
    const owner = Number(this.#read(LOCK));
    if (owner && owner !== process.pid && isRunning(owner))
      throw badInput(
        `Process ${owner} is still working on these results. Wait for it, or if it is gone, delete ${this.#path(LOCK)}`,
      );
    writeFileSync(this.#path(LOCK), String(process.pid));
    // A failed request was not billed, so failures are forgotten and a resumed run sends them again.
    for (const part of [FAILURES, ROWS, ...(fresh ? [OPEN, REPLIES, SENDING] : [])]) this.#remove(part);
    for (const part of [OPEN, REPLIES, FAILURES, ROWS])
      mkdirSync(this.#path(part), { recursive: true, mode: 0o700 });
  }

  /** The upload that has no batch id yet, as after a kill in the middle of an upload. */
  get sending(): Upload | undefined {
    return parseOrSkip<Upload>(this.#read(SENDING))[0];
  }

  set sending(upload: Upload | undefined) {
    if (upload) writeFileSync(this.#path(SENDING), JSON.stringify(upload));
    else this.#remove(SENDING);
  }

  openBatches(): [id: string, upload: Upload][] {
    return readdirSync(this.#path(OPEN)).map((name) => [
      decodeURIComponent(name),
      parseJson(this.#read(OPEN, name)),
    ]);
  }

  saveBatch(id: string, upload: Upload): void {
    writeFileSync(this.#path("next"), JSON.stringify(upload));
    renameSync(this.#path("next"), this.#path(OPEN, encodeURIComponent(id)));
  }

  closeBatch(id: string): void {
    this.#remove(OPEN, encodeURIComponent(id));
  }

  get hasReplies(): boolean {
    return readdirSync(this.#path(REPLIES)).length > 0;
  }

  // The leading newline ends a line that a crash cut short.
  save(document: string, key: string, at: number, outcome: Reply | PreambleError): void {
    const failed = outcome instanceof PreambleError;
    const saved: Saved = failed
      ? { key, at, error: { code: outcome.code, message: outcome.message, details: outcome.details } }
      : { key, at, reply: outcome };
    appendFileSync(this.#path(failed ? FAILURES : REPLIES, document), `\n${JSON.stringify(saved)}`);
  }

  savedFor(document: string): Saved[] {
    return [REPLIES, FAILURES].flatMap((part) =>
      this.#read(part, document)
        .split("\n")
        .flatMap(parseOrSkip<Saved>),
    );
  }

  saveRows(document: string, text: string): void {
    writeFileSync(this.#path(ROWS, document), text);
  }

  *rowsOf(documents: string[]): Generator<Buffer> {
    for (const document of documents) yield readFileSync(this.#path(ROWS, document));
  }

  /** A finished run leaves no state, so the same command starts from the beginning. */
  close({ finished }: { finished: boolean }): void {
    this.#remove(finished ? "" : LOCK);
  }

  #path(...parts: string[]): string {
    return join(this.#folder, ...parts);
  }

  #read(...parts: string[]): string {
    return existsSync(this.#path(...parts)) ? readFileSync(this.#path(...parts), "utf8") : "";
  }

  #remove(...parts: string[]): void {
    rmSync(this.#path(...parts), { recursive: true, force: true });
  }
}

function parseOrSkip<Value>(json: string): Value[] {
  try {
    return json ? [parseJson(json)] : [];
  } catch {
    return [];
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
