import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./commands.ts";

export async function buildConsole(): Promise<void> {
  mkdirSync(join(ROOT, "dist", "console"), { recursive: true });
}
