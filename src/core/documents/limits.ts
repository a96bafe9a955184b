import { UnreadableFile } from "./file-type.ts";

const MIB = 2 ** 20;

export const MAX_PAGES = 2000;
/** The unpacked size of one stream in a PDF, which the parser holds twice over. Pictures are never unpacked. */
export const MAX_STREAM_BYTES = 16 * MIB;
/** The size of all that is unpacked from a file. Each piece is freed once read, so this bounds time and not memory. */
export const MAX_UNPACKED_BYTES = 64 * MIB;
/** The size of an encrypted PDF that opens without a password, which is copied to be measured. */
export const MAX_PROTECTED_MIB = 5;
const MAX_TEXT_LENGTH = 5_000_000;

export function assertUnpacksWithin(bytes: number, limit: number): void {
  if (bytes > limit)
    throw new UnreadableFile(`unpacks to more than the limit of ${limit / MIB} MiB. Split it.`);
}

export function assertTextFits(length: number): void {
  if (length <= MAX_TEXT_LENGTH) return;
  throw new UnreadableFile(`has more than the limit of ${MAX_TEXT_LENGTH} characters of text. Split it.`);
}
