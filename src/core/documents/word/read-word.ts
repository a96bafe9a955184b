import { type FileEntry, Uint8ArrayReader, ZipReader } from "@zip.js/zip.js/lib/zip-core-native.js";
import { strToU8 } from "fflate";
import { Parser } from "htmlparser2";
import type { ExtractedText } from "../document.ts";
import { isCompoundFile, UnreadableFile } from "../file-type.ts";
import { assertTextFits, assertUnpacksWithin, MAX_UNPACKED_BYTES } from "../limits.ts";
import { Numbering } from "./numbering.ts";
import { PartText } from "./part-text.ts";
import type { XmlListener } from "./xml-listener.ts";

const BODY = /^word\/document\d*\.xml$/;
const TEXT_PARTS = [
  /^word\/header\d*\.xml$/,
  BODY,
  /^word\/(?:foot|end)notes\.xml$/,
  /^word\/footer\d*\.xml$/,
];
const MAX_ENTRIES = 10_000;
const MAX_DEPTH = 200;

/** A Word file's text with its tracked changes accepted. `binary` has one byte to a character. */
export async function readWord(binary: string): Promise<ExtractedText> {
  if (isCompoundFile(binary)) {
    throw new UnreadableFile(
      "is encrypted, or in Office's old format (.doc). Save a copy as .docx, without a password.",
    );
  }
  try {
    const text = await textOf(await entriesOf(strToU8(binary, true)));
    if (text) return { text };
    throw new UnreadableFile("has no text. If it holds pictures of pages, save it as a PDF.");
  } catch (cause) {
    if (cause instanceof UnreadableFile) throw cause;
    throw new UnreadableFile("is damaged, and cannot be read as a Word file. Save it again.", { cause });
  }
}

async function entriesOf(bytes: Uint8Array): Promise<FileEntry[]> {
  const zip = new ZipReader(new Uint8ArrayReader(bytes), { useWebWorkers: false, checkCrc32: true });
  const entries: FileEntry[] = [];
  for await (const entry of zip.getEntriesGenerator()) {
    if (!entry.directory && entries.push(entry) > MAX_ENTRIES)
      throw new UnreadableFile(`holds more than the limit of ${MAX_ENTRIES} files.`);
  }
  if (entries.some(({ filename }) => BODY.test(filename))) return entries;
  throw new UnreadableFile(
    "is a zip file, but not a Word document. Save it as .docx or PDF, or send its text.",
  );
}

async function textOf(entries: FileEntry[]): Promise<string> {
  const named = (name: RegExp): FileEntry[] => entries.filter(({ filename }) => name.test(filename));
  const definitions = named(/^word\/(?:numbering|styles)\.xml$/);
  const parts = TEXT_PARTS.flatMap(named);
  // The zip reader fails as soon as an entry passes the size that it declares.
  const bytes = [...definitions, ...parts].reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  assertUnpacksWithin(bytes, MAX_UNPACKED_BYTES);

  const numbering = new Numbering();
  for (const entry of definitions) await parse(entry, numbering);
  // Each section may repeat the same header.
  const texts = new Set<string>();
  let length = 0;
  for (const entry of parts) {
    const part = new PartText(numbering);
    await parse(entry, part);
    length += part.text.length;
    assertTextFits(length);
    texts.add(part.text.trim());
  }
  return [...texts].filter(Boolean).join("\n\n").toWellFormed();
}

/** Streams the XML: its markup is many times the size of its text. */
async function parse(entry: FileEntry, listener: XmlListener): Promise<void> {
  const path: string[] = [];
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        if (path.push(name) > MAX_DEPTH) throw new Error("The XML is nested too deeply.");
        listener.open(name, attributes, path);
      },
      ontext: (text) => listener.read?.(text, path),
      onclosetag(name) {
        listener.close?.(name, path);
        path.pop();
      },
    },
    { xmlMode: true },
  );
  const decoder = new TextDecoder();
  let failure: unknown;
  function write(bytes: Uint8Array): void {
    try {
      parser.write(decoder.decode(bytes, { stream: true }));
    } catch (error) {
      failure = error;
      throw error;
    }
  }
  // The zip reader replaces the listener's error with one of its own.
  await entry.getData(new WritableStream({ write })).catch((error) => Promise.reject(failure ?? error));
  parser.end();
}
