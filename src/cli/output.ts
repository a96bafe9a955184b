import { PreambleError } from "../core/errors.ts";
import { printable } from "../eval/format/values.ts";

// The result goes to standard output and all else to standard error, so that a result can be piped.

export const EXIT = { passed: 0, gateFailed: 1, couldNotRun: 2 } as const;

/** A terminal gets control characters spelt out. A file or a pipe gets the text as it is. */
export function write(text: string): void {
  if (process.stdout.writable) process.stdout.write(process.stdout.isTTY ? printable(text) : text);
}

export function print(text: string): void {
  write(text.endsWith("\n") ? text : `${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Waits for a slow reader, so that a long result is never all in memory. */
export async function printAll(chunks: AsyncIterable<string>): Promise<void> {
  for await (const chunk of chunks) {
    write(chunk);
    if (process.stdout.writableNeedDrain) await new Promise((flushed) => process.stdout.write("", flushed));
  }
}

export function note(text: string): void {
  if (process.stderr.writable) process.stderr.write(`${printable(text)}\n`);
}

export function reportFailure(error: unknown, json = false): void {
  // What we did not foresee keeps its stack, for a bug report.
  const unforeseen =
    error instanceof PreambleError && error.code === "internal" ? (error.cause ?? error) : error;
  const { code, message, param, details } = PreambleError.from(error);
  note(`error: ${unforeseen instanceof PreambleError ? message : (Object(unforeseen).stack ?? unforeseen)}`);
  if (json) printJson({ error: { code, message, param, details } });
}
