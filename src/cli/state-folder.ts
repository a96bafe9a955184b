import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileError } from "../eval/bad-input.ts";

const STATE = ".preamble";

/** A folder under `.preamble`, which gets its own .gitignore, because it holds what the model wrote about the documents. */
export async function makeStateFolder(part: string): Promise<string> {
  try {
    await mkdir(join(STATE, part), { recursive: true });
    await writeFile(join(STATE, ".gitignore"), "*\n");
    return join(STATE, part);
  } catch (error) {
    throw fileError("write", STATE, error);
  }
}
