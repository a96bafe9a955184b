import { z } from "zod";
import { invalidField } from "../errors.ts";
import { sha256 } from "../lib/hash.ts";
import { type Document, type MediaType, PDF_TYPE, type ReadDocument, WORD_TYPE } from "./document.ts";
import { extract } from "./extract.ts";
import { isPastedFile, mediaTypeOf, UnreadableFile } from "./file-type.ts";
import { toImageContent } from "./image.ts";

type FileContent = Pick<ReadDocument, "text" | "pages" | "scannedPages" | "file">;

/** Gives each document its id and its text. Accounts with different `tag`s share no parsed file. */
export async function readDocuments(documents: Document[], tag = ""): Promise<ReadDocument[]> {
  const read = new Map<string, ReadDocument>();
  for (const [index, document] of documents.entries()) {
    const { id = String(index + 1), text: _, data, visual, ...options } = document;
    const path = `/documents/${index}`;
    if (read.has(id))
      throw invalidField(`${path}/id`, `Two documents have the id "${id}". Give each its own.`);
    try {
      const content = await contentOf(document, path, tag);
      read.set(id, { ...options, ...content, id, isNamed: document.id !== undefined });
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      throw invalidField(`${path}/data`, `The file "${id}" ${error.message}`);
    }
  }
  return [...read.values()];
}

async function contentOf(
  { text, data, mediaType, visual }: Document,
  path: string,
  tag: string,
): Promise<FileContent> {
  if (visual !== undefined && mediaType !== PDF_TYPE)
    throw invalidField(
      `${path}/visual`,
      "Only a PDF takes visual. Remove it, or save the document as a PDF.",
    );
  if (text === undefined && data !== undefined && mediaType)
    return readFile(base64Of(data), mediaType, visual, tag);
  if (text === undefined || data !== undefined || mediaType) {
    const field = data === undefined && !mediaType ? "text" : mediaType ? "data" : "mediaType";
    throw invalidField(`${path}/${field}`, "A document has either text, or data (in base64) and mediaType.");
  }
  if (!isPastedFile(text)) return { text };
  throw invalidField(
    `${path}/text`,
    "This is a file, not text. Send its bytes in base64 as data, with a mediaType.",
  );
}

/** The `base64` command and mail both break their lines. */
function base64Of(data: string): string {
  const joined = data.replace(/[\r\n]+/g, "");
  if (joined === "") throw new UnreadableFile("is empty.");
  if (z.base64().safeParse(joined).success) return joined;
  throw new UnreadableFile('is not base64. Use the standard alphabet, with padding and no "data:" in front.');
}

async function readFile(
  data: string,
  mediaType: MediaType,
  visual: boolean | undefined,
  tag: string,
): Promise<FileContent> {
  const found = mediaTypeOf(atob(data.slice(0, 1400)));
  const isImage = mediaType !== PDF_TYPE && mediaType !== WORD_TYPE;
  if (found !== mediaType && !(isImage && found?.startsWith("image/"))) {
    const advice = found ? `It looks like ${found}.` : "If it is text, send it as text.";
    throw new UnreadableFile(`is not ${mediaType}, as its mediaType says. ${advice}`);
  }
  const hash = await sha256(data);
  const digest = hash.slice(0, 16);
  if (isImage) return { text: "", file: { content: toImageContent(data), digest } };

  const { isEncrypted, ...extracted } = await extract(data, mediaType, tag + hash);
  const hasText = /\S/.test(extracted.text);
  if (hasText && !(visual ?? extracted.scannedPages?.length)) return extracted;
  if (visual === false)
    throw new UnreadableFile("has no text layer, so the model must see its pages. Remove visual.");
  if (isEncrypted)
    throw new UnreadableFile(
      "is encrypted, so the provider cannot look at its pages. Save a copy without protection.",
    );
  const source = { type: "base64", media_type: PDF_TYPE, data } as const;
  return { ...extracted, file: { content: { type: "document", source }, digest } };
}
