import { imageDimensionsFromData } from "image-dimensions";
import type { Model } from "../catalog.ts";

/** The provider charges a token for each square of this many pixels a side. */
const PATCH = 28;
/** It first scales an image down until both of these hold. They rose with the tokenizer, at Claude 4.7. */
const LARGEST = { old: { side: 1568, tokens: 1568 }, new: { side: 2576, tokens: 4784 } };

export interface ImageHeader {
  type: string;
  width: number;
  height: number;
}

/** Decodes no more than it must. Most headers come first, but a JPEG's can follow a thumbnail of any size. */
export function readImageHeader(base64: string): ImageHeader | undefined {
  for (let length = 1024; ; length *= 16) {
    const binary = atob(base64.slice(0, length));
    const header = imageDimensionsFromData(
      new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at)),
    );
    if (header || length >= base64.length) return header;
  }
}

/** An image whose size is unknown counts as the largest. */
export function imageTokens(size: Omit<ImageHeader, "type"> | undefined, { tokenizer }: Model): number {
  const largest = LARGEST[tokenizer];
  if (!size) return largest.tokens;
  const [long, short] = [Math.max(size.width, size.height), Math.min(size.width, size.height)];
  for (let side = Math.min(long, largest.side); side > 0; side--) {
    const tokens =
      Math.ceil(side / PATCH) * Math.ceil(Math.max(1, Math.round((side * short) / long)) / PATCH);
    if (tokens <= largest.tokens) return tokens;
  }
  return 0;
}
