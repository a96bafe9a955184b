import { readFileSync, writeFileSync } from "node:fs";
import { stop } from "../commands.ts";

const REGION = /^(aws|gcp|azure):[a-z0-9-]+$/;
/** The setting in each of TOML's spellings: a table with its keys, an inline table, or a dotted key. */
const PLACEMENT =
  /^[ \t]*(?:\[placement\].*\n?(?:(?:[ \t]*(?:#.*)?\r?\n)*[ \t]*\w+[ \t]*=.*\n?)*|placement[ \t]*[=.].*\n?)/gm;

/**
 * Every deploy takes the placement from wrangler.toml, so that is the one place where a region lasts. The text is
 * edited here because wrangler refuses to patch a file that has comments.
 */
export function setRegion(configFile: string, region: string): void {
  if (!REGION.test(region))
    stop(`--region takes aws:, gcp: or azure: and a region, such as aws:us-east-1, not "${region}".`);
  const text = readFileSync(configFile, "utf8");
  const updated = `${text.replace(PLACEMENT, "").trimEnd()}\n\n[placement]\nregion = "${region}"\n`;
  writeFileSync(configFile, text.includes("\r\n") ? updated.replace(/\r?\n/g, "\r\n") : updated);
  console.log(`wrangler.toml now places the Worker near ${region}. Commit it, so that every deploy does.`);
}
