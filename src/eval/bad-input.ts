import { messageOf, PreambleError } from "../core/errors.ts";

const CAUSES = new Map([
  ["ENOENT", "there is no such file or folder"],
  ["EISDIR", "it is a folder"],
  ["EACCES", "permission was denied"],
  ["ERR_ENCODING_INVALID_ENCODED_DATA", 'it is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8")'],
]);

/** A fault in a file or an option that the user gave. */
export function badInput(message: string): PreambleError {
  return new PreambleError("validation_failed", message);
}

export function fileError(action: "read" | "write", path: string, error: unknown): PreambleError {
  const cause = CAUSES.get(Object(error).code) ?? messageOf(error);
  return badInput(`Cannot ${action} ${path}: ${cause}.`);
}
