import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { badInput, fileError } from "../../eval/bad-input.ts";
import { readText } from "../../library/registry/folder.ts";
import { print } from "../output.ts";
import { INSTALLED, manifestFor, PACKAGE_ROOT } from "./manifest.ts";

const STARTER = join(PACKAGE_ROOT, "examples", "starter");
const IGNORED = ["node_modules/", ".wrangler/", ".dev.vars*", ".preamble/"];
const WORKER = 'export * from "preamble-edge/worker";\nexport { default } from "preamble-edge/worker";\n';

export async function init(dir: string, { install }: { install: boolean }): Promise<void> {
  const folder = resolve(dir);
  const name = workerName(folder);
  const files = new Map([
    ["worker.ts", WORKER],
    ["wrangler.toml", configFor(name, await readText(join(PACKAGE_ROOT, "wrangler.toml")))],
    ...(await starterFiles()),
  ]);
  // wrangler would read a JSON configuration in place of ours.
  const taken = [...files.keys(), "wrangler.json", "wrangler.jsonc"].filter((file) =>
    existsSync(join(folder, file)),
  );
  if (taken.length > 0)
    throw badInput(`${dir} already has ${taken.join(", ")}, so nothing was written. Name a new folder.`);
  files.set("package.json", await manifestFor(folder, name));
  files.set(".gitignore", await withIgnored(join(folder, ".gitignore")));

  for (const [file, text] of files) {
    const path = join(dir, file);
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text);
    } catch (error) {
      throw fileError("write", path, error);
    }
    print(`wrote  ${path}`);
  }
  if (
    install &&
    spawnSync("npm install --include=dev --no-audit --no-fund", {
      cwd: folder,
      stdio: ["ignore", 2, 2],
      shell: true,
    }).status !== 0
  )
    throw badInput(`The files are written, but npm install failed. Run it again in ${dir}.`);
  print(
    `\nIn ${folder}, run ${install ? "" : "npm install, and then "}npm start. npm test checks the prompts, and npm run deploy deploys.`,
  );
}

/** Cloudflare takes 63 lower-case letters, digits and hyphens, and a queue's name adds to this one. */
function workerName(folder: string): string {
  const words = basename(folder)
    .toLowerCase()
    .slice(0, 40)
    .match(/[a-z0-9]+/g);
  // The Worker takes any queue with these words in its name for the dead-letter queue.
  return words?.join("-").replaceAll("dead-letters", "deadletters") ?? "preamble";
}

/** The package's own configuration, with the project's names, and paths that lead into the installed package. */
function configFor(name: string, own: string): string {
  return own
    .replaceAll("\r\n", "\n")
    .replace(/^main = .*/m, 'main = "worker.ts"\nminify = true')
    .replace(/^(?:#.*\n)*(?:no_bundle|rules) = .*\n+|^\[build\]\n(?:.+\n)*\n*/gm, "")
    .replace(/^(directory|migrations_dir) = "/gm, `$1 = "${INSTALLED}/`)
    .replace(/ = "preamble(?=["-])/g, ` = "${name}`);
}

async function starterFiles(): Promise<[string, string][]> {
  const entries = await readdir(STARTER, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return Promise.all(
    paths.map(async (path): Promise<[string, string]> => [relative(STARTER, path), await readText(path)]),
  );
}

async function withIgnored(path: string): Promise<string> {
  const before = existsSync(path) ? await readText(path) : "";
  const missing = IGNORED.filter((line) => !before.split(/\r?\n/).includes(line));
  return `${before}${before && !before.endsWith("\n") ? "\n" : ""}${missing.map((line) => `${line}\n`).join("")}`;
}
