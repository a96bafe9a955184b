import type { z } from "zod";
import { type AuditEntry, type AuditQuery, GUARD_KEY_ID } from "../contract/audit.ts";
import type { Page } from "../contract/common.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { describeMove, type Position } from "../core/prompts/position.ts";
import { formatReference } from "../core/prompts/reference.ts";
import { readPage, toTimestamp } from "./page.ts";
import type { Tenant } from "./write.ts";

interface AuditRow {
  key_id: string;
  key_name: string | null;
  user_id: string | null;
  action: string;
  subject_id: string;
  /** Today's name of an account or a key, for an entry that has none of its own. */
  subject_name: string | null;
  details: string;
  created_at: number;
}

/** The details that a summary draws on. Each action writes its own few. */
type Details = {
  name?: string;
  version?: number;
  fingerprint?: string;
  label?: string;
  from?: Position | null;
  to?: Position | null;
  forced?: boolean;
  reason?: string;
  live?: boolean;
  fields?: string[];
};

export function listAudit(tenant: Tenant, query: z.output<typeof AuditQuery>): Promise<Page<AuditEntry>> {
  const listing = {
    name: "audit",
    columns: `a.*, (SELECT name FROM keys WHERE id = a.key_id) AS key_name, coalesce(
      (SELECT name FROM accounts WHERE id = a.subject_id), (SELECT name FROM keys WHERE id = a.subject_id)) AS subject_name`,
    from: "audit a",
    where: {
      "a.account_id = ?": tenant.accountId,
      "a.user_id = ?": tenant.userId,
      "a.subject_id = ?": query.subjectId,
      "a.details ->> 'name' = ?": query.name,
      "instr(a.action || '.', ? || '.') = 1": query.action,
      "a.key_id = ?": query.keyId,
    },
    position: "a.seq",
  };
  return readPage(tenant.db, listing, query, toEntry);
}

function toEntry(row: AuditRow): AuditEntry {
  const details: Details = parseJson(row.details);
  return {
    action: row.action,
    subjectId: row.subject_id,
    summary: summarize(row.subject_name ?? row.subject_id, details),
    details,
    keyId: row.key_id,
    keyName: row.key_name ?? (row.key_id === GUARD_KEY_ID ? "Canary guard" : "Admin key"),
    userId: row.user_id,
    createdAt: toTimestamp(row.created_at),
  };
}

function summarize(subjectName: string, details: Details): string {
  const {
    name = subjectName,
    version,
    fingerprint,
    label,
    from = null,
    to = null,
    forced,
    reason = forced && "forced",
    live,
    fields,
    ...others
  } = details;
  const subject = formatReference({ name, version, fingerprint, label });
  if (label !== undefined) return `${subject}: ${describeMove(from, to)}${reason ? ` (${reason})` : ""}`;
  if (live) return `${subject} (live at once)`;
  if (fields) return `${subject}: changed ${fields.join(", ")}`;
  const facts = Object.entries(others).map(([key, value]) => `${key} ${value}`);
  return facts.length > 0 ? `${subject}: ${facts.join(", ")}` : subject;
}
