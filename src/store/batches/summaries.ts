import type { z } from "zod";
import type { Batch, BatchesQuery, MessageBatch } from "../../contract/batches.ts";
import type { Page } from "../../contract/common.ts";
import { toUsd } from "../../core/models/cost.ts";
import { notFound } from "../access.ts";
import { readPage, toTimestamp } from "../page.ts";
import type { Tenant } from "../write.ts";
import type { BatchRow } from "./records.ts";

const COLUMNS = `id, key_id, agent_id, user_id, spent_nano, last_seen, created_at,
  NOT EXISTS (SELECT 1 FROM batch_items WHERE batch_seq = batches.seq) AS recorded`;

function toBatch(row: BatchRow & { recorded: number }): Batch {
  const seen: MessageBatch = JSON.parse(row.last_seen);
  const isUnpriced = row.spent_nano === 0 && Boolean(seen.request_counts.succeeded);
  return {
    id: row.id,
    status: seen.processing_status,
    counts: seen.request_counts,
    recorded: Boolean(row.recorded),
    costUsd: row.recorded && !isUnpriced ? toUsd(row.spent_nano) : null,
    keyId: row.key_id,
    agentId: row.agent_id,
    userId: row.user_id,
    createdAt: toTimestamp(row.created_at),
    endedAt: seen.ended_at,
  };
}

export function listSummaries(
  { db, accountId, userId }: Tenant,
  query: z.output<typeof BatchesQuery>,
  id?: string,
): Promise<Page<Batch>> {
  const where = { "NOT deleted AND account_id = ?": accountId, "user_id = ?": userId, "id = ?": id };
  return readPage(
    db,
    { name: "batches", columns: COLUMNS, from: "batches", where, position: "seq" },
    query,
    toBatch,
  );
}

export async function getSummary(tenant: Tenant, id: string): Promise<Batch> {
  const [batch] = (await listSummaries(tenant, { limit: 1 }, id)).data;
  if (!batch) throw notFound(`The batch ${id}`);
  return batch;
}
