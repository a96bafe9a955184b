// Bundles the Worker for wrangler, which makes only one file. workerd parses a module when it is first imported,
// so in a split bundle Jinja, CEL, dates and re2js cost nothing at start-up.
import { basename, join } from "node:path";
import { build, type Plugin } from "esbuild";
import { fillFolder } from "./build-folder.ts";
import { ROOT } from "./root.ts";

const OUTPUT = join(ROOT, ".wrangler", "worker");

/** zod-openapi takes all of `z` as a value, which would keep Zod's messages in some sixty languages. */
const withoutZodLocales: Plugin = {
  name: "without-zod-locales",
  setup: ({ onLoad }) => onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "" })),
};

/** The modules by name, entry first, and the source files that went into them. */
export async function bundleWorker(): Promise<{ files: [string, string][]; sources: string[] }> {
  const { outputFiles, metafile } = await build({
    entryPoints: [join(ROOT, "src", "worker.ts")],
    absWorkingDir: ROOT,
    outdir: OUTPUT,
    bundle: true,
    splitting: true,
    minify: true,
    keepNames: true,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    plugins: [withoutZodLocales],
    metafile: true,
    write: false,
  });
  const files = outputFiles.map(({ path, text }): [string, string] => [basename(path), text]);
  return {
    files: files.sort(([a], [b]) => Number(b === "worker.js") - Number(a === "worker.js")),
    sources: Object.keys(metafile.inputs),
  };
}

// The entry is written last, so that it never imports a file that is not there yet.
if (import.meta.main) fillFolder(OUTPUT, new Map((await bundleWorker()).files.reverse()));
