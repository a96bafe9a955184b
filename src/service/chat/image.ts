import { z } from "zod";
import { ImageType } from "../../contract/sessions-stored.ts";
import { LARGE_IMAGE_PIXELS } from "../../core/compose/history/limits.ts";
import { invalidField } from "../../core/errors.ts";
import { readImageHeader } from "../../core/models/tokens/image.ts";
import type { ImageContent } from "../../core/provider.ts";

// The provider's limits. It measures the base64 text, which is a third longer than the file.
const MAX_BASE64_LENGTH = 10 * 2 ** 20;
const MAX_PIXELS = 8000;

export interface Image {
  content: ImageContent;
  large: boolean;
}

/** The type comes from the bytes: a browser goes by the file's name, and the provider refuses a mismatch. */
export function readImage(url: string, path: string): Image {
  const header = /^data:[^,]{0,200};base64,/i.exec(url)?.[0];
  if (!header) throw invalidField(path, "Expected a base64 data URL. Preamble does not fetch images.");
  const data = url.slice(header.length);
  if (data.length > MAX_BASE64_LENGTH) {
    throw invalidField(
      path,
      "An image is limited to 10 MiB as base64, which is a file of 7.5 MiB. Scale it down.",
    );
  }
  if (!z.base64().safeParse(data).success) {
    throw invalidField(
      path,
      "The data is not base64. Use the standard alphabet, with padding and no line breaks.",
    );
  }

  const { type, width = 0, height = 0 } = readImageHeader(data) ?? {};
  const mediaType = ImageType.safeParse(`image/${type}`).data;
  if (!mediaType || width === 0 || height === 0) {
    throw invalidField(
      path,
      "The file is not a JPEG, PNG, GIF or WebP image. Convert it, or send its text in documents.",
    );
  }
  const side = Math.max(width, height);
  if (side > MAX_PIXELS) {
    throw invalidField(
      path,
      `The image is ${width} by ${height} pixels, and a side may have ${MAX_PIXELS}. Scale it down.`,
    );
  }
  return {
    content: { type: "image", source: { type: "base64", media_type: mediaType, data } },
    large: side > LARGE_IMAGE_PIXELS,
  };
}
