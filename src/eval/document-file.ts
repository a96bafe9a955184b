import type { Document, MediaType } from "../core/documents/document.ts";
import { mediaTypeOf } from "../core/documents/file-type.ts";
import { badInput } from "./bad-input.ts";
import { decodeText, readBytes } from "./text-file.ts";

const FILE_EXTENSION = /\.(pdf|docx|png|jpe?g|gif|webp)$/i;

/** A PDF, a Word file or an image, known by its bytes, or else text. `-` is standard input. */
export async function readDocumentFile(path: string): Promise<Pick<Document, "text" | "data" | "mediaType">> {
  const bytes = await readBytes(path);
  const mediaType = mediaTypeOfBytes(bytes);
  if (mediaType) return { data: bytes.toString("base64"), mediaType };
  const extension = FILE_EXTENSION.exec(path)?.[1];
  if (!extension) return { text: decodeText(bytes, path) };
  const problem = bytes.length === 0 ? "empty" : `not a ${extension.toUpperCase()} file, despite its name`;
  throw badInput(`${path} is ${problem}. Download or save it again.`);
}

export function mediaTypeOfBytes(bytes: Buffer): MediaType | undefined {
  return mediaTypeOf(bytes.toString("latin1", 0, 1100));
}
