import { PreambleError } from "../core/errors.ts";
import type { JsonObject } from "../core/lib/json.ts";
import type { Guard } from "./write.ts";

interface Edited {
  account_id: string;
  id: string;
  edits: number;
}

/** The fields whose values differ, for an audit entry, which names them and never holds their text. */
export function changedFields(before: JsonObject, after: JsonObject): string[] {
  const fields = new Set([...Object.keys(before), ...Object.keys(after)]);
  return [...fields].filter((field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]));
}

export function etagOf({ edits }: Pick<Edited, "edits">): string {
  return `"${edits}"`;
}

/** Cloudflare weakens an ETag when it compresses the response, so W/"3" counts as "3". */
export function matchesEtag(ifMatch: string, edits: number): boolean {
  const tags = ifMatch.split(",").map((tag) => tag.trim().replace(/^W\/|"/g, ""));
  return tags.includes("*") || tags.includes(String(edits));
}

/**
 * Holds while the record is as it was read, so that two editors cannot overwrite each other.
 * With `ifMatch`, it must also be unchanged since the caller read it.
 */
export function unchanged(table: "agents" | "prompts", row: Edited, ifMatch: string | undefined): Guard {
  const message = "The record was changed by someone else. Read it again, and repeat the change.";
  const otherwise = new PreambleError(
    ifMatch === undefined ? "edit_conflict" : "precondition_failed",
    message,
  );
  if (ifMatch !== undefined && !matchesEtag(ifMatch, row.edits)) throw otherwise;
  return {
    holds: `EXISTS (SELECT 1 FROM ${table} WHERE account_id = ? AND id = ? AND edits = ?)`,
    values: [row.account_id, row.id, row.edits],
    otherwise,
  };
}
