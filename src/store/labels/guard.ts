import { GUARD_KEY_ID } from "../../contract/audit.ts";
import { isGuarded, type MeasureComparison } from "../../core/canary/compare.ts";
import { describeLoss } from "../../core/canary/describe.ts";
import { PreambleError } from "../../core/errors.ts";
import { newId } from "../../core/lib/ids.ts";
import type { Tenant } from "../write.ts";
import { endCanary } from "./move.ts";
import { type CanaryRow, measureCanary } from "./verdict.ts";

/** A check reads every run of the canary, so the wait grows with its age: a twentieth of it, within these bounds. */
const WAIT_MS = { least: 30_000, most: 1_800_000 };

// The next check is set first, so that a canary which cannot be measured holds up no other.
const CLAIM = `UPDATE labels SET guard_due_at = ?1 + max(${WAIT_MS.least}, min(${WAIT_MS.most}, CAST((?1 - canary_since) / 20 AS INTEGER)))
  WHERE rowid = (SELECT rowid FROM labels WHERE guard_due_at <= ?1 ORDER BY guard_due_at LIMIT 1)
  RETURNING *, (SELECT name FROM prompts WHERE account_id = labels.account_id AND id = prompt_id) AS prompt_name,
    (SELECT count(*) FROM labels AS other WHERE other.guard_due_at <= ?1) AS due`;

const RAISE = `INSERT INTO alarms (id, account_id, agent_id, prompt_id, kind, agent_version, prompt_version, prompt_ref,
    message, value, baseline, samples, raised_at)
  SELECT ?1, account_id, agent_id, prompt_id, 'canary_rolled_back', agent_version, prompt_version, prompt_ref, ?2, ?3, ?4, ?5, ?6
  FROM runs INDEXED BY runs_by_prompt WHERE account_id = ?7 AND prompt_id = ?8 AND prompt_version = ?9
  ORDER BY started_at DESC LIMIT 1`;

type GuardedRow = CanaryRow & { prompt_name: string; due: number };

/** The sweep's part: checks one guarded canary, in three queries at most. True if another may be due. */
export async function guardCanaries({ DB: db }: { DB: D1Database }, now: number): Promise<boolean> {
  const label = await db.prepare(CLAIM).bind(now).first<GuardedRow>();
  if (!label) return false;
  const { measures } = await measureCanary(db, label);
  const loss = measures.find((measure) => isGuarded(measure) && measure.verdict === "worse");
  if (loss) await rollBack(db, label, loss, now);
  return label.due > 0;
}

/** The move, its audit entry and its alarm commit together. The alarm is resolved at once, since its cause is gone. */
async function rollBack(
  db: D1Database,
  label: GuardedRow,
  loss: MeasureComparison,
  now: number,
): Promise<void> {
  const { account_id: accountId, prompt_id: promptId, canary_version: version } = label;
  const tenant: Tenant = { db, accountId, keyId: GUARD_KEY_ID, userId: undefined, wrote() {} };
  const reason = describeLoss(loss);
  const message = `The canary v${version} of "${label.prompt_name}@${label.name}" was rolled back: ${reason}.`;
  const id = newId("alarm");
  const figures = [loss.canary.mean, loss.main.mean, loss.canary.runs];
  try {
    await endCanary(tenant, label, reason, [
      db.prepare(RAISE).bind(id, message, ...figures, now, accountId, promptId, version),
      db.prepare("UPDATE alarms SET resolved_at = ?, resolution = 'retired' WHERE id = ?").bind(now, id),
    ]);
  } catch (error) {
    // Someone moved the label while it was being measured, and their move stands.
    if (!(error instanceof PreambleError)) throw error;
  }
}
