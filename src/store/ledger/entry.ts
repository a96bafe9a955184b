import type { JsonObject } from "../../core/lib/json.ts";
import type { RunRecord } from "../../core/result/run-record.ts";

/** A run, and who made it. */
export type LedgerEntry = RunRecord & {
  accountId: string;
  keyId: string;
  agentId: string;
  agentVersion: number;
  promptId: string | null;
  /** The label that chose the version. A call by bare name has `production` here if that label is set. */
  label: string | null;
  /** True if moving a label cannot affect this call: it named a version, as in `name@v3`, or its session holds one. */
  pinned?: boolean;
  /** On a later chat turn, the prompt that fixed the session's prefix. The planner learns under that one. */
  prefixFrom?: { promptId: string | null; promptRef: string | null };
  /** The call came through `/v1/messages`. */
  messagesApi?: boolean;
  /** What the call brought of its own, for the check of what a change would break. */
  traits?: string[];
  /** Shared by the calls of one conversation during a canary, when they name no user or session. */
  samplingUnit?: string;
  sessionId: string | null;
  userId: string;
  metadata: JsonObject;
  traceparent?: string;
  keepText: boolean;
  /** How long the ledger keeps a run. */
  retentionDays?: number;
  /** The key had a spend limit, so its Durable Object knows the cost. */
  reserved?: boolean;
};
