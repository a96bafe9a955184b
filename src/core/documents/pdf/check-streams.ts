import { Unzlib } from "fflate";
import { UnreadableFile } from "../file-type.ts";
import { assertUnpacksWithin, MAX_STREAM_BYTES, MAX_UNPACKED_BYTES } from "../limits.ts";

/** Deflate makes at most about a thousand bytes of one, so a step unpacks to 2 MB at most. */
const STEP = 2048;
const MAX_DICTIONARY_LENGTH = 4096;
const NEVER_UNPACKED = /\/Subtype\s*\/Image\b|\/Type\s*\/EmbeddedFile\b/;
/** Fonts, colour profiles and the file's own tables. */
const NOT_DRAWN = /\/(?:Length1|Type1C|CIDFontType0C|OpenType|N|XRef|Metadata)\b/;
const DEFLATED = /\/Filter\s*(?:\[\s*)?\/FlateDecode\b/;

/**
 * PDF.js unpacks a stream whole, whatever its size, and passes over a broken or missing one in silence, which
 * loses a page's text. So each is unpacked here first, a piece at a time. `binary` is `bytes` as a string.
 * Returns the size of the largest stream that may be a drawing, as far as it is known.
 */
export function checkStreams(binary: string, bytes: Uint8Array): number {
  if (binary.lastIndexOf("%%EOF") <= binary.lastIndexOf("endobj"))
    throw new UnreadableFile("is damaged: its end is missing. Download or export it again.");
  const isEncrypted = /\/Encrypt\s*(?:\d+ \d+ R|<<)/.test(binary);
  if (isEncrypted) return 0;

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
    const size = DEFLATED.test(dictionary) ? unpackedSize(bytes.subarray(start, from)) : from - start;
    total += size;
    assertUnpacksWithin(total, MAX_UNPACKED_BYTES);
    if (!NOT_DRAWN.test(dictionary)) largest = Math.max(largest, size);
  }
  return largest;
}

function unpackedSize(stream: Uint8Array): number {
  let size = 0;
  const inflater = new Unzlib((piece) => {
    size += piece.length;
  });
  // Some writers leave an empty stream with only its line break.
  for (let at = 0; stream.length > 2 && at < stream.length; at += STEP) {
    try {
      inflater.push(stream.subarray(at, at + STEP));
    } catch {
      throw damaged();
    }
    assertUnpacksWithin(size, MAX_STREAM_BYTES);
  }
  return size;
}

function damaged(): UnreadableFile {
  return new UnreadableFile("is damaged: a part of it cannot be unpacked. Download or export it again.");
}
