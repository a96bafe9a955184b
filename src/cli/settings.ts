import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { readText } from "../eval/text-file.ts";

export type Settings = Record<string, string | undefined>;

/** The environment wins over `.dev.vars`. An empty value is no value, so `NAME=` turns a saved one off. */
export async function readSettings(): Promise<Settings> {
  const file = findDevVars(process.cwd());
  const all = { ...(file ? parseEnv(await readText(file)) : {}), ...process.env };
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [name, value?.trim() || undefined]));
}

/** Looks upwards, but not out of the project, where a file may be someone else's. */
function findDevVars(start: string): string | undefined {
  const folders = [start];
  for (let folder = start; dirname(folder) !== folder; folder = dirname(folder))
    folders.push(dirname(folder));
  const root = folders.findIndex((folder) =>
    [".git", "package.json"].some((name) => existsSync(join(folder, name))),
  );
  return folders
    .slice(0, Math.max(root, 0) + 1)
    .map((folder) => join(folder, ".dev.vars"))
    .find(existsSync);
}
