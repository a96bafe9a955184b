import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { PreambleError } from "../core/errors.ts";

const CAUSES = new Map([
  ["ENOENT", "there is no such file or folder"],
  ["EISDIR", "it is a folder"],
  ["EACCES", "permission was denied"],
  ["ERR_ENCODING_INVALID_ENCODED_DATA", 'it is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8")'],
]);

/** A fault in a file or an option that the user gave. */
export function badInput(message: string): PreambleError {
  return new PreambleError("validation_failed", message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function fileError(action: "read" | "write", path: string, error: unknown): PreambleError {
  const cause = CAUSES.get(Object(error).code) ?? messageOf(error);
  return badInput(`Cannot ${action} ${path}: ${cause}.`);
}

/** With `\n` line ends, so that a checkout on Windows sends the model the same text. `-` is standard input. */
export async function readText(path: string): Promise<string> {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false })
      .decode(await (path === "-" ? buffer(process.stdin) : readFile(path)))
      .replace(/\r\n?/g, "\n");
  } catch (error) {
    throw fileError("read", path, error);
  }
}

export async function readJson(path: string): Promise<unknown> {
  const text = await readText(path);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badInput(`${path} is not valid JSON: ${messageOf(error)}.`);
  }
}

export async function* readChunks(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
  try {
    for await (const bytes of createReadStream(path)) yield decoder.decode(bytes, { stream: true });
    yield decoder.decode();
  } catch (error) {
    throw fileError("read", path, error);
  }
}

/** Not `readline`, which also splits at U+2028, a character that JSON allows inside a string. */
export async function* readLines(path: string): AsyncGenerator<string> {
  let open = "";
  for await (const chunk of readChunks(path)) {
    const [first, ...others] = chunk.split("\n");
    open += first;
    for (const next of others) {
      yield open;
      open = next;
    }
  }
  if (open) yield open;
}
