import { invalidField } from "../../errors.ts";
import { readImageHeader } from "../../models/tokens/image.ts";
import type { ImageContent } from "../../provider.ts";

/** What turns count against the limits other than tokens. */
export interface Load {
  turns: number;
  bytes: number;
  images: number;
  /** Images with a side over `LARGE_IMAGE_PIXELS`. */
  largeImages: number;
}

// The provider takes 100 images in a request, and only 20 if one of them is large.
const LARGE_IMAGE_PIXELS = 2000;
const MAX_IMAGES = 100;
const MAX_IMAGES_WITH_LARGE = 20;
/** With the new turn, this stays inside the provider's 32 MB and a Worker's memory. */
export const MAX_HISTORY_BYTES = 12_000_000;
/** The history and the new turn's images together. Writing a request out takes several times its size. */
const MAX_BYTES_WITH_IMAGES = 17_000_000;
/** KV reads 100 turns at a time, so this many take twenty reads. */
const MAX_HISTORY_TURNS = 2000;

/** The bytes that a turn counts for: those it sends, or a quarter of those read from storage if that is more. */
export function weightOf({ sent, stored }: { sent: number; stored: number }): number {
  return Math.max(sent, Math.ceil(stored / 4));
}

/** How much of a limit a load uses, for the limit that it is closest to. Over 1 is too much. */
function shareOfLimits({ turns, bytes, images, largeImages }: Load): number {
  return Math.max(
    turns / MAX_HISTORY_TURNS,
    bytes / MAX_HISTORY_BYTES,
    images / (largeImages > 0 ? MAX_IMAGES_WITH_LARGE : MAX_IMAGES),
  );
}

export function isLargeImage({ source }: ImageContent): boolean {
  const { width = 0, height = 0 } = readImageHeader(source.data) ?? {};
  return Math.max(width, height) > LARGE_IMAGE_PIXELS;
}

export function imageLoad(images: ImageContent[]): Load {
  const bytes = images.reduce((sum, { source }) => sum + source.data.length, 0);
  return { turns: 0, bytes, images: images.length, largeImages: images.filter(isLargeImage).length };
}

export function assertImagesFit(load: Load, path: string): void {
  if (shareOfLimits({ ...load, bytes: 0 }) <= 1) return;
  throw invalidField(
    path,
    `A turn takes ${MAX_IMAGES} images, or ${MAX_IMAGES_WITH_LARGE} if one has a side over 2,000 pixels.`,
  );
}

/** How many of the oldest turns to leave out. Like the token budget, it cuts to half, so that cuts are rare. */
export function turnsOverLimits(history: Load[], next: Load): number {
  const total: Load = { ...next, turns: 0, bytes: 0 };
  let kept = 0;
  for (const turn of history.toReversed()) {
    // The newest turn is never left out for its own size: without it the question has no context.
    total.bytes += total.turns === 0 ? Math.min(turn.bytes, MAX_HISTORY_BYTES) : turn.bytes;
    total.turns += turn.turns;
    total.images += turn.images;
    total.largeImages += turn.largeImages;
    const share = Math.max(shareOfLimits(total), total.bytes / (MAX_BYTES_WITH_IMAGES - next.bytes));
    if (share > 1) return history.length - kept;
    if (share <= 0.5 || kept === 0) kept = total.turns;
  }
  return 0;
}
