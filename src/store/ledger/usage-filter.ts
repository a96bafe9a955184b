import { type Conditions, conditions } from "../conditions.ts";

export interface UsageFilter {
  accountId: string;
  /** Days, inclusive. */
  from: string;
  to: string;
  agentId?: string;
  promptId?: string;
  promptVersion?: number;
  /** For these two, `""` selects the runs that have none. */
  sessionId?: string;
  userId?: string;
  /** The field of the metadata to group by. */
  metadataKey?: string;
}

/** `usage_daily` totals each run at up to three grains. A subject is a user's or a session's id, or "". */
interface Subjects {
  grain: "account" | "user" | "session";
  subjects: string[];
}

/** The coarsest grain that the filter allows, since it has the fewest rows. */
function subjectOf({ sessionId, userId }: UsageFilter): Subjects {
  if (sessionId) return { grain: "session", subjects: [sessionId] };
  return userId ? { grain: "user", subjects: [userId] } : { grain: "account", subjects: [""] };
}

/** Selects from `usage_daily` at one grain, so that each run counts once. */
export function usageRows(
  filter: UsageFilter,
  { grain, subjects }: Subjects = subjectOf(filter),
): Conditions {
  const { sql, values } = conditions({
    "account_id = ?": filter.accountId,
    "grain = ?": grain,
    "subject IN (SELECT value FROM json_each(?))": JSON.stringify(subjects),
    "day >= ?": filter.from,
    "day <= ?": filter.to,
    "agent_id = ?": filter.agentId,
    "prompt_id = ?": filter.promptId,
    "prompt_version = ?": filter.promptVersion,
    "session_id = ?": filter.sessionId,
    "user_id = ?": filter.userId,
  });
  return { sql: `usage_daily INDEXED BY usage_by_subject WHERE ${sql}`, values };
}
