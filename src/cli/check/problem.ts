import type { Finding } from "../../core/check/finding.ts";
import type { PreambleError } from "../../core/errors.ts";
import type { FilePrompt } from "../../library/registry/registry.ts";

/** A finding at its place in a file. Here `line` is the file's. */
export interface Problem extends Omit<Finding, "severity"> {
  /** An error in a version that a newer one replaces is reported only as a note. */
  severity: Finding["severity"] | "note";
  file: string;
  line: number;
  ref?: string;
  callsPerMonth?: number;
  costPerMonthUsd?: number;
}

export function problemIn({ ref, file }: FilePrompt, finding: Finding): Problem {
  return { ...finding, ref, file: file.path, line: file.lineOf(finding.path, finding.line) };
}

/** A file that did not load. Its error starts with the place, which is printed apart. */
export function problemOf({ message, details }: PreambleError, folder: string): Problem {
  const [file, line] = [String(details?.file ?? folder), Number(details?.line ?? 1)];
  const place = `${file}:${line}: `;
  const problem = message.startsWith(place) ? message.slice(place.length) : message;
  return { severity: "error", code: "file_invalid", message: problem, file, line };
}
