import { readImageHeader } from "../../core/models/tokens/image.ts";
import { invalid } from "../failure.ts";
import { findModel } from "../models.ts";
import type { Block } from "./wire.ts";

const MAX_BASE64_LENGTH = 10 * 2 ** 20;
const MAX_SIDE = 8000;
/** For an image that is not in the request, or has no readable header. It is about a megapixel. */
const UNSEEN_TOKENS = 1400;

/** A token for each square of 28 pixels, once the image is scaled to what the model takes. */
export function imageTokens(source: Extract<Block, { type: "image" }>["source"], model: string): number {
  if (source.type !== "base64") return UNSEEN_TOKENS;
  const { length } = source.data;
  if (length > MAX_BASE64_LENGTH)
    throw invalid(`image exceeds 10 MB maximum: ${length} bytes > ${MAX_BASE64_LENGTH} bytes`);
  const header = readImageHeader(source.data);
  if (!header) return UNSEEN_TOKENS;
  const longest = Math.max(header.width, header.height);
  if (longest > MAX_SIDE)
    throw invalid(`At least one of the image dimensions exceed max allowed size: ${MAX_SIDE} pixels`);

  const [maxSide, maxTokens] = findModel(model).generation >= 47 ? [2576, 4784] : [1568, 1568];
  const squares = (pixels: number, side: number): number =>
    Math.ceil(Math.max(1, Math.round((pixels * side) / longest)) / 28);
  let side = Math.min(longest, maxSide);
  while (squares(header.width, side) * squares(header.height, side) > maxTokens) side--;
  return squares(header.width, side) * squares(header.height, side) || 1;
}
