import { existsSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import { badInput } from "../../eval/bad-input.ts";
import { readText } from "../../library/registry/folder.ts";

const NAME = "preamble-edge";
export const PACKAGE_ROOT = resolve(import.meta.dirname, "../../..");
/** Where a project has the package. */
export const INSTALLED = `node_modules/${NAME}`;

const SCRIPTS = {
  start: `node ${INSTALLED}/dist/project/start.js`,
  deploy: `node ${INSTALLED}/dist/project/deploy/main.js`,
};

const Names = z.record(z.string(), z.string()).optional();
const Manifest = z.looseObject({
  scripts: Names,
  dependencies: Names,
  devDependencies: Names,
  allowScripts: z.record(z.string(), z.unknown()).optional(),
});
type Manifest = z.infer<typeof Manifest>;

/** The project's package.json: a new one, or the one that is there with what it lacks. */
export async function manifestFor(folder: string, name: string): Promise<string> {
  const own = await readManifest(PACKAGE_ROOT);
  const given = await readManifest(folder);
  const taken = Object.entries(SCRIPTS).find(([key, script]) => (given?.scripts?.[key] ?? script) !== script);
  if (taken)
    throw badInput(
      `${join(folder, "package.json")} has a "${taken[0]}" script, so nothing was written. Name a new folder.`,
    );
  const has = { ...given?.dependencies, ...given?.devDependencies };
  // The test script that `npm init` writes only prints an error, so it counts as none.
  const test = given?.scripts?.test?.includes("no test specified") ? undefined : given?.scripts?.test;
  const manifest = {
    ...(given
      ? JSON.parse(await readText(join(folder, "package.json")))
      : { name, private: true, type: "module" }),
    scripts: { ...given?.scripts, ...SCRIPTS, test: test ?? "preamble check && preamble eval triage" },
    dependencies: { ...given?.dependencies, ...(!has[NAME] && { [NAME]: await originFrom(folder) }) },
    devDependencies: {
      ...given?.devDependencies,
      ...(!has.wrangler && { wrangler: own?.devDependencies?.wrangler }),
    },
    allowScripts: { ...own?.allowScripts, ...given?.allowScripts },
  };
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

/** The dependency for the new project: the one in the package.json that installed this copy, or else this copy's path. */
async function originFrom(folder: string): Promise<string> {
  const [host = PACKAGE_ROOT] = PACKAGE_ROOT.split(`${sep}node_modules${sep}`);
  const { dependencies, devDependencies } = (await readManifest(host)) ?? {};
  const spec = dependencies?.[NAME] ?? devDependencies?.[NAME];
  if (spec && !spec.startsWith("file:")) return spec;
  const path = spec ? resolve(host, spec.slice("file:".length)) : PACKAGE_ROOT;
  return `file:${relative(folder, path).replaceAll(sep, "/")}`;
}

async function readManifest(folder: string): Promise<Manifest | undefined> {
  const path = join(folder, "package.json");
  if (!existsSync(path)) return undefined;
  const text = await readText(path);
  try {
    return Manifest.parse(JSON.parse(text));
  } catch (error) {
    throw badInput(`${path} is not a valid package.json: ${messageOf(error)}`);
  }
}
