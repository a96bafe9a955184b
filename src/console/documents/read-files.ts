import type { Document } from "../../client/index.ts";
import { mediaTypeOf } from "../../core/documents/file-type.ts";
import { messageOf } from "../../core/errors.ts";
import { inputError, readText } from "../input.ts";

/** A document in a form. Its `id` is the name that the user sees. */
export type InputDocument = Document & { id: string; pasted?: boolean };

/** A request holds at most 15 MiB, and base64 makes a file a third larger. */
const MAX_MIB = { text: 15, file: 11 };
/** Enough to tell a file's type. */
const HEAD_BYTES = 1050;
/** A document's id has at most 200 characters. */
const MAX_NAME_LENGTH = 190;

/** Adds a document, under another name if its own is taken. */
export function withDocument(documents: InputDocument[], added: InputDocument): InputDocument[] {
  const base = added.id.slice(0, MAX_NAME_LENGTH).toWellFormed();
  let id = base;
  for (let copy = 2; documents.some((other) => other.id === id); copy++) id = `${base} ${copy}`;
  return [...documents, { ...added, id }];
}

/** As the API takes them. An empty box for pasted text is left out. */
export function toSend(documents: InputDocument[]): Document[] {
  return documents.flatMap(({ pasted, ...document }) => (pasted && !document.text ? [] : document));
}

/** One file that cannot be read does not stop the others. */
export async function readFiles(files: File[], add: (document: InputDocument) => void): Promise<void> {
  const faults: string[] = [];
  for (const file of files) await readFile(file).then(add, (error) => faults.push(messageOf(error)));
  if (faults.length > 0) throw inputError(faults.join(" "));
}

async function readFile(file: File): Promise<InputDocument> {
  const { name: id, size } = file;
  if (size === 0) throw inputError(`${id} is empty.`);
  const head = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer());
  const mediaType = mediaTypeOf(String.fromCharCode(...head));
  const limit = mediaType ? MAX_MIB.file : MAX_MIB.text;
  if (size > limit * 2 ** 20) throw inputError(`${id} is over the limit of ${limit} MiB. Split it.`);
  if (mediaType) return { id, mediaType, data: await base64Of(file) };
  const text = await readText(file).catch(() => {
    throw inputError(`${id} is not a PDF, a Word file, an image or UTF-8 text. Save it as one of those.`);
  });
  return { id, text };
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").at(-1) ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
