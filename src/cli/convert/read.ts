import { parse } from "node:path";
import { PreambleError } from "../../core/errors.ts";
import { withLineFeeds } from "../../core/prompts/fingerprint.ts";
import { readText } from "../../library/registry/folder.ts";
import { Conversion } from "./conversion.ts";
import { type Format, formatOf } from "./format.ts";

type Reader = (text: string, path: string, name: string) => Conversion[] | Promise<Conversion[]>;

const READERS: Record<Format, () => Promise<Reader>> = {
  json: async () => (await import("./json.ts")).readJson,
  dotprompt: async () => (await import("./dotprompt.ts")).readDotprompt,
  prompty: async () => (await import("./prompty.ts")).readPrompty,
  "semantic-kernel": async () => (await import("./semantic-kernel.ts")).readSemanticKernel,
};

/** A file that cannot be read is one failed prompt, and does not hide the others. */
export async function readPrompts(path: string, format?: Format): Promise<Conversion[]> {
  const { name } = parse(path);
  try {
    const text = withLineFeeds(await readText(path));
    const read = await READERS[format ?? formatOf(path, text)]();
    if (text.includes("\0"))
      throw new PreambleError(
        "validation_failed",
        "The file holds NUL characters, as UTF-16 does. Save it as UTF-8.",
      );
    const conversions = await read(text, path, name);
    for (const conversion of conversions) conversion.name = conversion.name.trim();
    return conversions;
  } catch (error) {
    if (!(error instanceof PreambleError)) throw error;
    const failed = new Conversion(name);
    const line = error.details?.file === path ? Number(error.details.line) : 1;
    failed.stop(line, error.message.replace(`${path}:${line}: `, ""));
    return [failed];
  }
}
