// `npm run build`: the package's JavaScript and types, and the console, into dist/.
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { must } from "../src/project/commands.ts";
import { buildConsole } from "./build-console.ts";
import { ROOT } from "./root.ts";

const dist = join(ROOT, "dist");
await buildConsole();
for (const entry of readdirSync(dist)) {
  if (entry !== "console") rmSync(join(dist, entry), { recursive: true });
}
must("compile the source", [
  fileURLToPath(new URL("bin/tsc", import.meta.resolve("typescript/package.json"))),
  "--project",
  ROOT,
]);
chmodSync(join(dist, "cli", "main.js"), 0o755);
