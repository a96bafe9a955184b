import { appendFileSync, closeSync, openSync, readSync, rmSync } from "node:fs";
import { z } from "zod";
import { parseJson } from "../../core/lib/json-exact.ts";
import { fileError } from "../bad-input.ts";
import { type BatchLog, callKeyOf } from "../target/target.ts";
import { failedLayer, Outcome } from "./outcome.ts";

const Entry = z.union([
  z.object({ key: z.string(), outcome: Outcome }),
  z.object({ batchId: z.string(), keys: z.array(z.string()) }),
]);
type Entry = z.infer<typeof Entry>;

const NEWLINE = 0x0a;

/**
 * What a run has paid for so far, appended as it arrives. Answers stay on disk, and memory holds only where
 * each one is. Writes are synchronous, so nothing is lost however the process ends.
 */
export class Journal implements BatchLog {
  readonly submitted = new Map<string, string>();
  /** What earlier runs spent, failed calls included. */
  readonly spentUsd: number = 0;
  /** The calls that an earlier run left in a batch. They are billed whether or not they are collected. */
  readonly uncollected = new Set<string>();
  readonly #path: string;
  readonly #file: number;
  readonly #saved = new Map<string, [start: number, length: number]>();

  constructor(path: string, fresh = false) {
    this.#path = path;
    try {
      if (fresh) rmSync(path, { force: true });
      this.#file = openSync(path, "a+", 0o600);
    } catch (error) {
      throw fileError("write", path, error);
    }
    for (const [start, line] of this.#lines()) {
      const entry = parseEntry(line);
      if (entry && "key" in entry) {
        this.uncollected.delete(entry.key);
        this.spentUsd += entry.outcome.costUsd ?? 0;
        // An outage is not an answer, so a resumed run asks again.
        if (failedLayer(entry.outcome) !== "error") this.#saved.set(entry.key, [start, line.length]);
      } else if (entry) {
        for (const key of entry.keys) {
          this.submitted.set(key, entry.batchId);
          this.uncollected.add(callKeyOf(key));
        }
      }
    }
  }

  /** How many answers of an earlier run, saved or still in a batch, this run has not used yet. */
  get waiting(): number {
    return this.#saved.size + this.uncollected.size;
  }

  take(key: string): Outcome | undefined {
    const place = this.#saved.get(key);
    this.#saved.delete(key);
    const entry = place && parseEntry(this.#read(...place));
    return entry && "outcome" in entry ? entry.outcome : undefined;
  }

  save(key: string, outcome: Outcome): void {
    this.uncollected.delete(key);
    this.#append({ key, outcome });
  }

  readonly onSubmit = (batchId: string, keys: string[]): void => this.#append({ batchId, keys });

  /** A finished run is not resumed: running it again takes a new sample. */
  close(finished: boolean): void {
    closeSync(this.#file);
    if (finished) rmSync(this.#path, { force: true });
  }

  // The leading newline ends a line that a crash cut short.
  #append(entry: Entry): void {
    appendFileSync(this.#file, `\n${JSON.stringify(entry)}\n`);
  }

  #read(start: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.#file, bytes, 0, length, start));
  }

  *#lines(): Generator<[start: number, line: Buffer]> {
    for (let start = 0, size = 1 << 16; ; ) {
      const chunk = this.#read(start, size);
      let from = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; from = end + 1, end = chunk.indexOf(NEWLINE, from)) {
        if (end > from) yield [start + from, chunk.subarray(from, end)];
      }
      if (chunk.length < size) return;
      if (from === 0) size *= 2;
      start += from;
    }
  }
}

function parseEntry(line: Buffer): Entry | undefined {
  try {
    return Entry.parse(parseJson(line.toString()));
  } catch {
    return undefined;
  }
}
