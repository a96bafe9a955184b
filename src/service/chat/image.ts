import { z } from "zod";
import { isLargeImage } from "../../core/compose/history/limits.ts";
import { UnreadableFile } from "../../core/documents/file-type.ts";
import { toImageContent } from "../../core/documents/image.ts";
import { invalidField } from "../../core/errors.ts";
import type { ImageContent } from "../../core/provider.ts";

export interface Image {
  content: ImageContent;
  large: boolean;
}

export function dataOf(url: string, path: string): string {
  const header = /^data:[^,]{0,200};base64,/i.exec(url)?.[0];
  if (!header)
    throw invalidField(path, "Expected a base64 data URL. Preamble does not fetch images or files.");
  return url.slice(header.length);
}

export function readImage(url: string, path: string): Image {
  const data = dataOf(url, path);
  if (!z.base64().safeParse(data).success) {
    throw invalidField(
      path,
      "The data is not base64. Use the standard alphabet, with padding and no line breaks.",
    );
  }

  try {
    const content = toImageContent(data);
    return { content, large: isLargeImage(content) };
  } catch (error) {
    throw error instanceof UnreadableFile ? invalidField(path, `The file ${error.message}`) : error;
  }
}
