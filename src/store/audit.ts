import type { z } from "zod";
import { ADMIN_KEY_ID, ADMIN_KEY_NAME } from "../contract/admin-key.ts";
import { type AuditEntry, type AuditQuery, GUARD_KEY_ID } from "../contract/audit.ts";
import type { Page } from "../contract/common.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { type Details, summarize } from "./audit-summary.ts";
import { readPage, toTimestamp } from "./page.ts";
import type { Tenant } from "./write.ts";

interface AuditRow {
  account_id: string;
  account_name: string;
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

export function listAudit(tenant: Tenant, query: z.output<typeof AuditQuery>): Promise<Page<AuditEntry>> {
  const listing = {
    name: "audit",
    columns: `a.*, (SELECT name FROM keys WHERE id = a.key_id) AS key_name,
      (SELECT name FROM accounts WHERE id = a.account_id) AS account_name, coalesce(
      (SELECT name FROM accounts WHERE id = a.subject_id), (SELECT name FROM keys WHERE id = a.subject_id)) AS subject_name`,
    from: "audit a",
    where: {
      [visibleTo(tenant, query)]: tenant.accountId,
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

/** SQL for the entries that a caller may see: its account's and, for the admin key, its own work in any other. */
function visibleTo({ keyId }: Tenant, { subjectId }: { subjectId?: string }): string {
  if (keyId !== ADMIN_KEY_ID) return "a.account_id = ?";
  const visible = `(a.account_id = ? OR a.key_id = '${ADMIN_KEY_ID}')`;
  // Naming the accounts lets SQLite use the index of subjects.
  return subjectId ? `${visible} AND a.account_id IN (SELECT id FROM accounts)` : visible;
}

function toEntry(row: AuditRow): AuditEntry {
  const details: Details = parseJson(row.details);
  return {
    action: row.action,
    subjectId: row.subject_id,
    summary: summarize(row.action, row.subject_name ?? row.subject_id, details),
    details,
    accountId: row.account_id,
    accountName: row.account_name,
    keyId: row.key_id,
    keyName: row.key_name ?? (row.key_id === GUARD_KEY_ID ? "Canary guard" : ADMIN_KEY_NAME),
    userId: row.user_id,
    createdAt: toTimestamp(row.created_at),
  };
}
