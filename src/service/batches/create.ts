import type { MessageBatch } from "../../contract/batches.ts";
import { PreambleError } from "../../core/errors.ts";
import { mayBeRunning } from "../../core/exchange/interrupted.ts";
import { DAY_MS } from "../../core/lib/days.ts";
import { newId } from "../../core/lib/ids.ts";
import { writeBatch } from "../../core/messages/batch.ts";
import { refusal } from "../../core/spend/reserve.ts";
import { logError } from "../../log.ts";
import { HeldResponse, SENT_HEADERS } from "../../provider/forward.ts";
import { forwardToBatches } from "../../provider/forward-batch.ts";
import { FIRST_CHECK_MS } from "../../store/batches/checks.ts";
import { BATCH_KEPT_MS, insertBatch, type NewBatchRow } from "../../store/batches/records.ts";
import { retrying } from "../../store/sessions/retry.ts";
import type { ServiceContext } from "../context.ts";
import { providerOf } from "../messages.ts";
import { type AgentAndPrompt, assertMayRun } from "../resolve-call.ts";
import { RunLimit } from "../spend-limit.ts";
import { type BatchCall, type PreparedItem, prepareItems } from "./prepare.ts";

/** A batch can be settled for as long as its results can be read. */
const RESERVED_MS = BATCH_KEPT_MS + DAY_MS;
const SAVE_PAUSES = [500];

/** Checks each request, reserves the worst case of all, sends the batch, and notes whose it is. */
export async function createBatch(
  service: ServiceContext,
  found: AgentAndPrompt,
  call: BatchCall,
): Promise<MessageBatch> {
  assertMayRun(found);
  const provider = providerOf(service);
  const { tenant, env } = service;
  const { headers } = call.forwarded;
  const [runId, now] = [newId("turn"), Date.now()];
  const items = await prepareItems(service, found, call, runId);
  const limit = await reserve(service, found, items, runId, now);

  // With no abort signal: the response holds the only record of a batch that will be billed.
  const response = await forwardToBatches(provider, { path: "", headers, body: writeBatch(items) }).catch(
    (error) => {
      // With no answer the batch may exist, so then its reservation stands.
      if (error?.cause instanceof HeldResponse && !mayBeRunning(error)) limit?.release(runId);
      throw error;
    },
  );
  const batch = await response.json<MessageBatch>();

  const row: NewBatchRow = {
    id: batch.id,
    account_id: tenant.accountId,
    key_id: tenant.keyId,
    agent_id: found.agent.id,
    agent_version: found.agent.version,
    user_id: tenant.userId ?? "",
    session_id: call.options["preamble-session"] ?? null,
    metadata: JSON.stringify(call.options["preamble-metadata"] ?? {}),
    run_id: runId,
    reserved: limit ? 1 : 0,
    headers: JSON.stringify([...headers].filter(([name]) => SENT_HEADERS.includes(name))),
    last_seen: JSON.stringify(batch),
    created_at: now,
    check_at: now + FIRST_CHECK_MS,
  };
  try {
    await retrying(SAVE_PAUSES, () =>
      insertBatch(
        env.DB,
        row,
        items.map(({ pending }) => pending),
      ),
    );
    return batch;
  } catch (cause) {
    // Nobody could fetch its results, so it must not run.
    await forwardToBatches(provider, { path: `/${batch.id}/cancel`, headers, method: "POST" }).catch(
      (error) => logError("batch_stranded", error, { batchId: batch.id }),
    );
    throw new PreambleError(
      "service_unavailable",
      "The batch could not be saved, and was cancelled. Send it again.",
      { cause },
    );
  }
}

/** The reservation names no user, since it can outlast the memory of their erasure. */
async function reserve(
  service: ServiceContext,
  { agent }: AgentAndPrompt,
  items: PreparedItem[],
  runId: string,
  startedAt: number,
): Promise<RunLimit | undefined> {
  const { caller, tenant } = service;
  if (!caller.limit) return undefined;
  const limit = new RunLimit(service, caller.limit, {
    accountId: tenant.accountId,
    keyId: tenant.keyId,
    agentId: agent.id,
    agentVersion: agent.version,
    promptId: null,
    promptRef: null,
    label: null,
    variables: [],
    sessionId: null,
    userId: "",
    metadata: {},
    keepText: false,
    reserved: true,
  });
  const nano = items.reduce((sum, { pending }) => sum + (pending.facts.reservedNano ?? 0), 0);
  const model = items[0]?.pending.facts.model ?? "";
  try {
    const balance = await limit.reserve({ runId, startedAt, model, nano, lifetimeMs: RESERVED_MS });
    if (balance) throw refusal("batch", nano, balance);
    return limit;
  } catch (error) {
    limit.release(runId, PreambleError.from(error).code);
    throw error;
  }
}
