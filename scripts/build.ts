// `npm run build`: the package's JavaScript and types, and the console, into dist/.
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildConsole } from "./build-console.ts";
import { must, ROOT } from "./commands.ts";

const dist = join(ROOT, "dist");
await buildConsole();
for (const entry of readdirSync(dist)) {
  if (entry !== "console") rmSync(join(dist, entry), { recursive: true });
}
must("compile the source", [
  fileURLToPath(new URL("bin/tsc", import.meta.resolve("typescript/package.json"))),
]);
chmodSync(join(dist, "cli", "main.js"), 0o755);
