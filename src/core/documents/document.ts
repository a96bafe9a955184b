import { z } from "zod";
import type { ImageContent, PdfContent } from "../provider.ts";
import { PAGE_END, PDF_TYPE, WORD_TYPE } from "./formats.ts";

export { PAGE_END, PDF_TYPE, WORD_TYPE };

export const ImageType = z.enum(["image/jpeg", "image/png", "image/gif", "image/webp"]);

export const MediaType = z.enum([PDF_TYPE, WORD_TYPE, ...ImageType.options]);
export type MediaType = z.infer<typeof MediaType>;

/** Either `text`, or a file as `data` and `mediaType`. */
export const Document = z.strictObject({
  /** Defaults to the document's position, from 1. */
  id: z.string().min(1).max(200).optional(),
  text: z.string().optional(),
  data: z.string().optional().describe("A file in base64, in place of text."),
  mediaType: MediaType.optional(),
  title: z.string().min(1).max(500).optional(),
  /** Comes back with citations. It is never fetched, and the model does not see it. */
  url: z.string().min(1).max(2000).optional(),
  /** Whether the model sees a PDF's pages. By default it does if some have no text layer. */
  visual: z.boolean().optional(),
  /** Adds the text that offsets refer to, to the result's `documents`. */
  returnText: z.boolean().optional(),
  /** Lower wins room. It does not change the order. */
  priority: z.number().optional(),
  trimmable: z.boolean().optional(),
  /** Drop the document rather than keep fewer tokens than this. */
  minTokens: z.int().nonnegative().optional(),
});
export type Document = z.infer<typeof Document>;

/** What was read from a file. Offsets in grounding and citations refer to `text`. */
export const ExtractedText = z.object({
  text: z.string(),
  /** For a PDF. */
  pages: z.number().optional(),
  /** The pages that show something and have no text layer, counted from 1. */
  scannedPages: z.array(z.number()).optional(),
});
export type ExtractedText = z.infer<typeof ExtractedText>;

/** A PDF or an image that goes to the model as it is. */
export interface VisualFile {
  content: PdfContent | ImageContent;
  digest: string;
  /** The provider's count of a PDF, once it has been asked. */
  tokens?: number;
}

/** A document with its id settled and its file read. */
export interface ReadDocument extends Omit<Document, "text" | "data" | "visual">, ExtractedText {
  id: string;
  /** False if the id is only the document's position. */
  isNamed: boolean;
  file?: VisualFile;
}

/** Untrusted text as far as the model saw it, which a quote can be checked against. */
export interface Quotable {
  id: string;
  text: string;
  title?: string;
  url?: string;
  /** The model saw pictures or pages too, which may hold more than `text`. */
  visual?: boolean;
  /** The history holds it already, so its block only names it. */
  repeated?: boolean;
  /** The message that brought it, if that was in an earlier turn of the session. */
  messageId?: string;
}

export const DocumentText = ExtractedText.extend({ id: z.string() });
export type DocumentText = z.infer<typeof DocumentText>;

/** As a result or a preview lists them. Undefined if there are none. */
export function textsOf(documents: ReadDocument[]): DocumentText[] | undefined {
  if (documents.length === 0) return undefined;
  return documents.map(({ id, text, pages, scannedPages }) => ({ id, text, pages, scannedPages }));
}
