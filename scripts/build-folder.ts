import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./root.ts";

/** In one step, so that no reader sees half a file. Builds of the same source write the same bytes. */
export function replaceFile(path: string, contents: string | Uint8Array): void {
  const scratch = join(ROOT, ".wrangler");
  const partial = join(scratch, `${process.pid}.partial`);
  mkdirSync(scratch, { recursive: true });
  writeFileSync(partial, contents);
  renameSync(partial, path);
}

/** Writes the files in order and removes any others. wrangler runs a build before every start, often several at once. */
export function fillFolder(folder: string, files: Map<string, string | Uint8Array>): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, contents] of files) replaceFile(join(folder, name), contents);
  for (const name of readdirSync(folder)) {
    if (!files.has(name)) rmSync(join(folder, name), { force: true, recursive: true });
  }
}
