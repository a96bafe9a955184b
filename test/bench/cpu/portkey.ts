import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { builtinModules } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "./workerd.ts";

const PACKAGE = "@portkey-ai/gateway";
const VERSION = "1.15.2";

/** The package is Portkey's Hono app followed by a Node server. The app alone is the Worker that they deploy. */
export async function portkeyBundle() {
  const folder = mkdtempSync(join(tmpdir(), "preamble-portkey-"));
  try {
    const install = ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--loglevel=error"];
    execFileSync("npm", [...install, `${PACKAGE}@${VERSION}`], { stdio: ["ignore", 2, 2] });
    const resolveDir = join(folder, "node_modules", PACKAGE, "build");
    const source = readFileSync(join(resolveDir, "start-server.js"), "utf8");
    const [app] = source.split(/const \w+=process\.argv/);
    const [, name] = /fetch:(\w+)\.fetch/.exec(source);
    const forNodeOnly = /import[^;]+from"(@hono\/node-\w+|ioredis|ws)";/g;
    const contents = `${app.replace(forNodeOnly, "")}export default ${name};`;
    return await bundle({ stdin: { contents, resolveDir }, external: builtinModules });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
