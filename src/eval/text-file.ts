import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { badInput, fileError } from "./bad-input.ts";

/** `-` is standard input. */
export async function readBytes(path: string): Promise<Buffer> {
  try {
    return await (path === "-" ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    throw fileError("read", path, error);
  }
}

/** With `\n` line ends, so that a checkout on Windows sends the model the same text. */
export function decodeText(bytes: Uint8Array, path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw fileError("read", path, error);
  }
}

export async function readText(path: string): Promise<string> {
  return decodeText(await readBytes(path), path);
}

export async function readJson(path: string): Promise<unknown> {
  const text = await readText(path);
  try {
    return parseJson(text);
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
