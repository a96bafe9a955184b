import type { D1Database } from "@cloudflare/workers-types";
import type { Alarm, AlarmFilters, ListedAlarm } from "../../contract/alarms.ts";
import type { AlarmKind, Resolution } from "../../core/alarms.ts";
import { conditions } from "./conditions.ts";

export interface AlarmRow {
  seq: number;
  id: string;
  agent_id: string;
  prompt_id: string;
  kind: AlarmKind;
  agent_version: number;
  prompt_version: number;
  prompt_ref: string | null;
  message: string;
  value: number;
  baseline: number;
  samples: number;
  raised_at: number;
  resolved_at: number | null;
  resolution: Resolution | null;
}

export function toAlarm(row: AlarmRow): Alarm {
  return {
    id: row.id,
    kind: row.kind,
    status: row.resolved_at === null ? "open" : "resolved",
    message: row.message,
    agentId: row.agent_id,
    agentVersion: row.agent_version,
    promptId: row.prompt_id || null,
    promptVersion: row.prompt_version || null,
    promptRef: row.prompt_ref,
    value: row.value,
    baseline: row.baseline,
    samples: row.samples,
    raisedAt: new Date(row.raised_at).toISOString(),
    resolvedAt: row.resolved_at === null ? null : new Date(row.resolved_at).toISOString(),
    resolution: row.resolution,
  };
}

const DELIVERIES = `SELECT json_group_array(json_object('event', event, 'tries', tries, 'error', last_error,
    'status', iif(delivered_at IS NOT NULL, 'delivered', iif(due_at IS NULL, 'failed', 'pending'))))
  FROM alarm_deliveries WHERE alarm_id = alarms.id`;

/** Newest first. */
export async function listAlarms(
  db: D1Database,
  accountId: string,
  filters: AlarmFilters,
  limit: number,
  after?: number,
): Promise<{ data: ListedAlarm[]; next?: number }> {
  const where = conditions({
    "account_id = ?": accountId,
    "seq < ?": after,
    "iif(resolved_at IS NULL, 'open', 'resolved') = ?": filters.status,
    "kind = ?": filters.kind,
    "agent_id = ?": filters.agentId,
    "prompt_id = ?": filters.promptId,
  });
  const { results } = await db
    .prepare(
      `SELECT *, (${DELIVERIES}) AS deliveries FROM alarms WHERE ${where.sql} ORDER BY seq DESC LIMIT ?`,
    )
    .bind(...where.values, limit + 1)
    .all<AlarmRow & { deliveries: string }>();
  return {
    data: results.slice(0, limit).map((row) => ({ ...toAlarm(row), deliveries: JSON.parse(row.deliveries) })),
    next: results.length > limit ? results[limit - 1]?.seq : undefined,
  };
}
