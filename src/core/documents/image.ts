import { readImageHeader } from "../models/tokens/image.ts";
import type { ImageContent } from "../provider.ts";
import { ImageType } from "./document.ts";
import { UnreadableFile } from "./file-type.ts";

// The provider's limits. It measures the base64 text, which is a third longer than the file.
const MAX_BASE64_LENGTH = 10 * 2 ** 20;
const MAX_PIXELS = 8000;

/** The type comes from the bytes: a browser goes by the file's name, and the provider refuses a mismatch. */
export function toImageContent(data: string): ImageContent {
  if (data.length > MAX_BASE64_LENGTH)
    throw new UnreadableFile(
      "is over an image's limit of 10 MiB as base64, which is a file of 7.5 MiB. Scale it down.",
    );
  const { type, width = 0, height = 0 } = readImageHeader(data) ?? {};
  const mediaType = ImageType.safeParse(`image/${type}`).data;
  if (!mediaType || width === 0 || height === 0)
    throw new UnreadableFile(
      "is not a JPEG, PNG, GIF or WebP image. Convert it, or send its text in documents.",
    );
  if (Math.max(width, height) > MAX_PIXELS)
    throw new UnreadableFile(
      `is ${width} by ${height} pixels, and a side may have ${MAX_PIXELS}. Scale it down.`,
    );
  return { type: "image", source: { type: "base64", media_type: mediaType, data } };
}
