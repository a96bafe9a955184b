import type { D1Database, KVNamespace } from "@cloudflare/workers-types";
import type { JsonObject } from "../../core/json.ts";
import type { RunRecord } from "../../core/run-record.ts";

/** A run, and who made it. */
export type LedgerEntry = RunRecord & {
  accountId: string;
  keyId: string;
  agentId: string;
  agentVersion: number;
  promptId: string | null;
  /** The label that chose the version, `production` too when a bare name meant it. */
  label: string | null;
  /** The reference named a version, as in `name@v3`. */
  pinned?: boolean;
  sessionId: string | null;
  userId: string;
  metadata: JsonObject;
  keepText: boolean;
};

export interface LedgerStores {
  DB: D1Database;
  KV: KVNamespace;
}
