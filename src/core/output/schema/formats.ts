import { format as formats } from "@cfworker/json-schema";
import { own } from "./node.ts";

/** ISO 8601, as Pydantic and Zod write it: with a sign, fractions of a second, and any of the parts. */
const DURATION = /^-?P(?!$)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?)?$/;

/** False only for a format that is known, and that the text does not have. */
export function hasFormat(text: string, format: string): boolean {
  if (format === "duration") return DURATION.test(text);
  // The library's expression for `url` takes exponential time.
  const check = own(formats, format === "url" ? "uri" : format);
  // Pydantic gives a naive time the same schema as one with an offset, and a document often states no zone.
  if (format === "time" || format === "date-time") return check?.(text) || check?.(`${text}Z`) === true;
  // Python names a group as `(?P<name>`.
  return check?.(format === "regex" ? text.replaceAll("(?P<", "(?<") : text) !== false;
}
