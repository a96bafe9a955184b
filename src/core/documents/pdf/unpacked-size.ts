import { strFromU8, Unzlib } from "fflate";
import { UnreadableFile } from "../file-type.ts";
import { assertUnpacksWithin, MAX_STREAM_BYTES } from "../limits.ts";

/** Deflate makes at most about a thousand bytes of one, so a step unpacks to 2 MB at most. */
const STEP = 2048;
const FILTERS = /\/Filter\s*(\[[^\]]*\]|\/\w+)/;
/** A page's thumbnail need not say that it is an image. */
const PICTURE_FILTER = /^(?:DCT|JPX|CCF|CCITTFax|JBIG2)/;

const DECODERS = new Map([
  ["FlateDecode", inflated],
  ["ASCII85Decode", fromAscii85],
  ["ASCIIHexDecode", fromHex],
]);
/** For the last filter of a stream, whose output need not be kept. */
const MEASURES = new Map<string, (stream: Uint8Array) => number>([
  ["FlateDecode", inflate],
  ["LZWDecode", lzwSize],
  ["RunLengthDecode", runLengthSize],
]);
const FULL_NAMES = new Map([
  ["Fl", "FlateDecode"],
  ["A85", "ASCII85Decode"],
  ["AHx", "ASCIIHexDecode"],
  ["LZW", "LZWDecode"],
  ["RL", "RunLengthDecode"],
]);

/** What a stream takes once it has passed the filters that its dictionary names. One past the limit is refused. */
export function unpackedSize(dictionary: string, packed: Uint8Array): number {
  const names = FILTERS.exec(dictionary)?.[1]?.match(/\w+/g) ?? [];
  const filters = names.filter((name) => name !== "Crypt").map((name) => FULL_NAMES.get(name) ?? name);
  let stream = packed;
  for (const [index, filter] of filters.entries()) {
    if (PICTURE_FILTER.test(filter)) break;
    const measure = index === filters.length - 1 && MEASURES.get(filter);
    if (measure) return measure(stream);
    const decode = DECODERS.get(filter);
    if (!decode)
      throw new UnreadableFile(
        `has a part packed as ${filters.join(", ").slice(0, 100)}, whose size cannot be checked. Print it to a new PDF.`,
      );
    stream = decode(stream);
  }
  return stream.length;
}

export function damaged(): UnreadableFile {
  return new UnreadableFile("is damaged: a part of it cannot be unpacked. Download or export it again.");
}

function inflate(stream: Uint8Array, output?: Uint8Array): number {
  let size = 0;
  const inflater = new Unzlib((piece) => {
    output?.set(piece, size);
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

function inflated(stream: Uint8Array): Uint8Array {
  const output = new Uint8Array(inflate(stream));
  inflate(stream, output);
  return output;
}

/** Five digits from "!" to "u" are four bytes, "z" is four zeros, and "~" is the end. */
function fromAscii85(stream: Uint8Array): Uint8Array {
  const [ZERO, LAST, FOUR_ZEROS, END] = [33, 117, 122, 126];
  const digits = stream.includes(END) ? stream.subarray(0, stream.indexOf(END)) : stream;
  const weightOf = (digit: number): number => (digit === FOUR_ZEROS ? 5 : Number(digit >= ZERO));
  const length = digits.reduce((sum, digit) => sum + weightOf(digit), 0);
  const size = Math.floor(length * 0.8);
  assertUnpacksWithin(size, MAX_STREAM_BYTES);

  const output = new DataView(new ArrayBuffer(size + 4));
  let [count, value] = [0, 0];
  function add(digit: number): void {
    value = value * 85 + digit - ZERO;
    if (++count % 5 > 0) return;
    output.setUint32((count / 5 - 1) * 4, value);
    value = 0;
  }
  for (const digit of digits)
    for (let left = weightOf(digit); left > 0; left--) add(digit === FOUR_ZEROS ? ZERO : digit);
  while (count % 5 > 0) add(LAST);
  return new Uint8Array(output.buffer, 0, size);
}

function fromHex(stream: Uint8Array): Uint8Array {
  const digits = strFromU8(stream, true).replace(/>.*|[^\da-f>]+/gis, "");
  return new Uint8Array(digits.length >> 1).map((_, at) =>
    Number.parseInt(digits.slice(2 * at, 2 * at + 2), 16),
  );
}

/** Each code adds an entry to the table that is one byte longer than the last code's, so lengths are enough. */
function lzwSize(stream: Uint8Array): number {
  const [CLEAR, END, FIRST_ENTRY] = [256, 257, 258];
  const lengths = new Uint16Array(4096).fill(1);
  let [size, next, last, bits, held] = [0, FIRST_ENTRY, 0, 0, 0];
  for (const byte of stream) {
    bits = (bits << 8) | byte;
    held += 8;
    const width = Math.min(12, 32 - Math.clz32(next + 1));
    if (held < width) continue;
    held -= width;
    const code = (bits >>> held) & ((1 << width) - 1);
    if (code === END) break;
    if (code === CLEAR) [next, last] = [FIRST_ENTRY, 0];
    else {
      if (last > 0 && next < lengths.length) lengths[next++] = last + 1;
      last = lengths[code] ?? 0;
      size += last;
      assertUnpacksWithin(size, MAX_STREAM_BYTES);
    }
  }
  return size;
}

/** A byte under 128 counts the bytes that follow as they are, one over it the copies of the next, and 128 is the end. */
function runLengthSize(stream: Uint8Array): number {
  let size = 0;
  for (let at = 0, mark = stream[0]; mark !== undefined && mark !== 128; mark = stream[at]) {
    size += mark < 128 ? mark + 1 : 257 - mark;
    at += mark < 128 ? mark + 2 : 2;
  }
  assertUnpacksWithin(size, MAX_STREAM_BYTES);
  return size;
}
