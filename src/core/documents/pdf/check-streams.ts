import { UnreadableFile } from "../file-type.ts";
import { assertUnpacksWithin, MAX_UNPACKED_BYTES } from "../limits.ts";
import { damaged, unpackedSize } from "./unpacked-size.ts";

const MAX_DICTIONARY_LENGTH = 4096;
const NEVER_UNPACKED = /\/Subtype\s*\/Image\b|\/Type\s*\/EmbeddedFile\b/;
/** Fonts, colour profiles and the file's own tables. */
const NOT_DRAWN = /\/(?:Length1|Type1C|CIDFontType0C|OpenType|N|XRef|Metadata)\b/;

/**
 * PDF.js unpacks a stream whole, whatever its size, and passes over a broken or missing one in silence, which
 * loses a page's text. So each is unpacked here first, a piece at a time. `binary` is `bytes` as a string.
 * Returns the size of the largest stream that may be a drawing, or undefined if the streams are encrypted.
 */
export function checkStreams(binary: string, bytes: Uint8Array): number | undefined {
  if (binary.lastIndexOf("%%EOF") <= binary.lastIndexOf("endobj"))
    throw new UnreadableFile("is damaged: its end is missing. Download or export it again.");
  const isEncrypted = /\/Encrypt\s*(?:\d+ \d+ R|<<)/.test(binary);
  if (isEncrypted) return undefined;

  const opening = />>\s*stream\r?\n/g;
  let total = 0;
  let largest = 0;
  for (let from = 0, found = opening.exec(binary); found; found = opening.exec(binary)) {
    const before = binary.slice(Math.max(from, found.index - MAX_DICTIONARY_LENGTH), found.index);
    const dictionary = before.slice(Math.max(0, before.lastIndexOf(" obj")));
    const start = opening.lastIndex;
    from = binary.indexOf("endstream", start);
    if (from < 0) throw damaged();
    opening.lastIndex = from;
    if (NEVER_UNPACKED.test(dictionary)) continue;
    const size = unpackedSize(dictionary, bytes.subarray(start, from));
    total += size;
    assertUnpacksWithin(total, MAX_UNPACKED_BYTES);
    if (!NOT_DRAWN.test(dictionary)) largest = Math.max(largest, size);
  }
  return largest;
}
