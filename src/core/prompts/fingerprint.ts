import { sha256 } from "../lib/hash.ts";
import { canonicalJson } from "../lib/json.ts";
import { parseJson } from "../lib/json-exact.ts";
import type { PromptDefinition } from "./definition.ts";

export const FINGERPRINT_LENGTH = 8;

/**
 * 64 hex digits. The first eight are the fingerprint, which ignores line ends. The others cover the
 * exact text, included text too, so that no cache confuses two prompts that send different bytes.
 * With LF line ends and no includes, the whole is the SHA-256 of the canonical JSON.
 */
export async function hashDefinition(definition: PromptDefinition, included: string[]): Promise<string> {
  const json = canonicalJson(definition);
  const folded = json.includes("\\r") ? JSON.stringify(parseJson(json), foldLineEnds) : json;
  const exact = included.length > 0 ? json + JSON.stringify(included) : json;
  const hash = await sha256(exact);
  if (folded === exact) return hash;
  return (await sha256(folded)).slice(0, FINGERPRINT_LENGTH) + hash.slice(FINGERPRINT_LENGTH);
}

function foldLineEnds(_key: string, value: unknown): unknown {
  return typeof value === "string" ? withLineFeeds(value) : value;
}

export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}
