import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

/** The folder of public data. It is not part of the project, so checks against it skip when it is absent. */
export const CORPUS = process.env.PREAMBLE_CORPUS;

export function readCorpus(file) {
  if (!CORPUS) throw new Error("Set PREAMBLE_CORPUS to the folder that holds the public data.");
  const bytes = readFileSync(join(CORPUS, file));
  const text = (file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString("utf8");
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
