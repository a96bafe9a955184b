import type { MediaType } from "./document.ts";
import { PDF_TYPE, WORD_TYPE } from "./formats.ts";

/** What is wrong with a file, as the end of a sentence about it: "is encrypted. Remove its password." */
export class UnreadableFile extends Error {}

/** The container of Office's old formats, and of its new ones once they have a password. */
const COMPOUND_FILE = "\xd0\xcf\x11\xe0";

/** A file's type by its first bytes, given one to a character. Any zip file passes for Word's until it is opened. */
export function mediaTypeOf(head: string): MediaType | undefined {
  if (head.startsWith("PK\x03\x04") || head.startsWith(COMPOUND_FILE)) return WORD_TYPE;
  if (head.startsWith("\x89PNG")) return "image/png";
  if (head.startsWith("\xff\xd8\xff")) return "image/jpeg";
  if (/^GIF8[79]a/.test(head)) return "image/gif";
  if (/^RIFF.{4}WEBP/s.test(head)) return "image/webp";
  // Readers allow a kilobyte ahead of the header, and some servers leave a few bytes there.
  return /^(?:.{0,1024}[\r\n]|[^\w\r\n]{0,8})%PDF-\d\.\d[\s%]/s.test(head) ? PDF_TYPE : undefined;
}

export function isCompoundFile(binary: string): boolean {
  return binary.startsWith(COMPOUND_FILE);
}

/** Whether a text is a file that was pasted in its place, as bytes or as base64. */
export function isPastedFile(text: string): boolean {
  const head = text.slice(0, 2000).trimStart();
  if (head.startsWith("%PDF-")) return /\b\d+ \d+ obj\b/.test(head);
  return (
    head.startsWith("PK\x03\x04") ||
    /^(?:data:[^,]*;base64,)?(?:JVBERi0|UEsDB|iVBORw0KGgo|\/9j\/)[\w+/]{40}/.test(head)
  );
}
