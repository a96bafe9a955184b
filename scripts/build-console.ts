// Builds the console into dist/console. wrangler runs this before every start and deploy.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { fillFolder, replaceFile } from "./build-folder.ts";
import { ROOT } from "./root.ts";

const SCRIPT = fileURLToPath(import.meta.url);
const SOURCE = join(ROOT, "src", "console");
const PUBLIC = join(SOURCE, "public");
const OUTPUT = join(ROOT, "dist", "console");
const STAMP = join(ROOT, ".wrangler", "console-stamp.json");
const FONT_LICENSES = ["geist", "geist-mono"].map((font) =>
  join(ROOT, "node_modules", "@fontsource-variable", font, "LICENSE"),
);

interface Bundle {
  /** By name, with the page last, so that it never refers to a file that is not there yet. */
  files: Map<string, string | Uint8Array>;
  inputs: string[];
}

/** When each input last changed, and what was made of them. */
interface Stamp {
  inputs: [path: string, changedAt: number | null][];
  outputs: string[];
}

export async function buildConsole(): Promise<void> {
  if (isUpToDate()) return;
  const startedAt = Date.now();
  const { files, inputs } = await bundle();
  fillFolder(OUTPUT, files);
  const stamp: Stamp = { inputs: inputs.map((path) => [path, changedAt(path)]), outputs: [...files.keys()] };
  // A file that was saved during the build may not be in it.
  if (stamp.inputs.every(([, time]) => time && time < startedAt)) replaceFile(STAMP, JSON.stringify(stamp));
}

async function bundle(): Promise<Bundle> {
  const { build } = await import("esbuild");
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [join(SOURCE, "main.tsx"), join(SOURCE, "styles", "index.css")],
    entryNames: "[name]-[hash]",
    chunkNames: "[name]-[hash]",
    outdir: OUTPUT,
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    target: "es2023",
    loader: { ".woff2": "file" },
    metafile: true,
    write: false,
  });
  const files: Bundle["files"] = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
  const copied = readdirSync(PUBLIC).map((name) => join(PUBLIC, name));
  for (const path of copied) files.set(basename(path), readFileSync(path));
  files.set("font-licenses.txt", FONT_LICENSES.map((path) => readFileSync(path, "utf8")).join("\n"));

  const template = join(SOURCE, "index.html");
  let page = readFileSync(template, "utf8");
  for (const [output, { entryPoint }] of Object.entries(metafile.outputs)) {
    if (entryPoint) page = page.replace(`"/${entryPoint}"`, `"/${basename(output)}"`);
  }
  files.set("index.html", page);

  const bundled = Object.keys(metafile.inputs).map((path) => join(ROOT, path));
  return { files, inputs: [...bundled, ...copied, PUBLIC, template, SCRIPT] };
}

function isUpToDate(): boolean {
  if (!changedAt(STAMP)) return false;
  const { inputs, outputs }: Stamp = JSON.parse(readFileSync(STAMP, "utf8"));
  return (
    // A stamp that came with a copy of the folder describes the original.
    inputs.some(([path]) => path === SCRIPT) &&
    inputs.every(([path, time]) => changedAt(path) === time) &&
    outputs.every((name) => changedAt(join(OUTPUT, name)))
  );
}

function changedAt(path: string): number | null {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? null;
}

if (process.argv[1] === SCRIPT) await buildConsole();
