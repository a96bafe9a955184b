import type { D1Database } from "@cloudflare/workers-types";
import type { Alarm, AlarmQuery, ListedAlarm } from "../../contract/alarms.ts";
import type { Page } from "../../contract/common.ts";
import type { Resolution } from "../../core/alarms.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { readPage, toTimestamp } from "../page.ts";

export interface AlarmRow {
  id: string;
  key_id: string | null;
  agent_id: string;
  prompt_id: string;
  kind: Alarm["kind"];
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
    keyId: row.key_id,
    agentId: row.agent_id,
    agentVersion: row.agent_version,
    promptId: row.prompt_id || null,
    promptVersion: row.prompt_version || null,
    promptRef: row.prompt_ref,
    value: row.value,
    baseline: row.baseline,
    samples: row.samples,
    raisedAt: toTimestamp(row.raised_at),
    resolvedAt: row.resolved_at === null ? null : toTimestamp(row.resolved_at),
    resolution: row.resolution,
  };
}

const DELIVERIES = `SELECT json_group_array(json_object('event', event, 'tries', tries, 'error', last_error,
    'status', iif(delivered_at IS NOT NULL, 'delivered', iif(due_at IS NULL, 'failed', 'pending'))))
  FROM alarm_deliveries WHERE alarm_id = alarms.id`;

export function listAlarms(db: D1Database, accountId: string, query: AlarmQuery): Promise<Page<ListedAlarm>> {
  const where = {
    "account_id = ?": accountId,
    "iif(resolved_at IS NULL, 'open', 'resolved') = ?": query.status,
    "kind = ?": query.kind,
    "agent_id = ?": query.agentId,
    "prompt_id = ?": query.promptId,
  };
  const columns = `*, (${DELIVERIES}) AS deliveries`;
  return readPage(
    db,
    { name: "alarms", columns, from: "alarms", where, position: "seq" },
    query,
    (row: AlarmRow & { deliveries: string }) => ({ ...toAlarm(row), deliveries: parseJson(row.deliveries) }),
  );
}
