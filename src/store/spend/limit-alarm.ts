import { monthOf } from "../../core/lib/days.ts";
import { newId } from "../../core/lib/ids.ts";

/** A call that was refused because it did not fit what was left of its key's limit. */
export interface LimitReached {
  keyId: string;
  limitNano: number;
  spentNano: number;
  agentId: string;
  agentVersion: number;
  message: string;
}

// An isolate may still be applying a limit that has since been changed, and that raises nothing.
const RAISE = `INSERT INTO alarms (id, account_id, key_id, agent_id, prompt_id, kind, agent_version, prompt_version,
    message, value, baseline, samples, raised_at)
  SELECT ?1, account_id, id, ?2, '', 'spend_limit_reached', ?3, 0, ?4, ?5 / 1e9, ?6 / 1e9, 1, ?7
  FROM keys WHERE id = ?8 AND monthly_limit_nano = ?6 ON CONFLICT DO NOTHING`;

const RESOLVE = `UPDATE alarms INDEXED BY alarms_open_by_key
  SET resolved_at = ?1, resolution = iif(keys.revoked_at IS NULL, 'recovered', 'retired')
  FROM keys WHERE keys.id = alarms.key_id AND alarms.key_id IS NOT NULL AND resolved_at IS NULL
    AND (keys.revoked_at IS NOT NULL OR keys.monthly_limit_nano IS NULL OR keys.monthly_limit_nano / 1e9 > baseline
      OR strftime('%Y-%m', raised_at / 1000, 'unixepoch') < ?2)`;

/** A key has at most one open alarm. */
export async function raiseLimitAlarm(db: D1Database, reached: LimitReached, now: number): Promise<void> {
  const { keyId, limitNano, spentNano, agentId, agentVersion, message } = reached;
  await db
    .prepare(RAISE)
    .bind(newId("alarm"), agentId, agentVersion, message, spentNano, limitNano, now, keyId)
    .run();
}

/** Resolves the alarm of each key that has a higher limit or none, is revoked, or is in a new month. */
export async function resolveLimitAlarms(db: D1Database, now: number): Promise<void> {
  await db.prepare(RESOLVE).bind(now, monthOf(now)).run();
}
