import type { MessageBatch } from "../../contract/batches.ts";
import { PreambleError } from "../../core/errors.ts";
import { logError } from "../../log.ts";
import type { Forwarded } from "../../provider/forward.ts";
import { forwardToBatches } from "../../provider/forward-batch.ts";
import { FIRST_CHECK_MS } from "../../store/batches/checks.ts";
import { findBatch, markDeleted, saveLastSeen } from "../../store/batches/records.ts";
import { enqueue } from "../../store/queue.ts";
import type { ServiceContext } from "../context.ts";
import { providerOf } from "../messages.ts";

type Caller = Pick<Forwarded, "headers" | "signal">;

export function retrieveBatch(service: ServiceContext, id: string, caller: Caller): Promise<MessageBatch> {
  return refresh(service, id, { ...caller, path: `/${id}` });
}

export function cancelBatch(service: ServiceContext, id: string, caller: Caller): Promise<MessageBatch> {
  return refresh(service, id, { ...caller, path: `/${id}/cancel`, method: "POST" });
}

/** The provider's own stream, which is never read here. */
export async function openResults(service: ServiceContext, id: string, caller: Caller): Promise<Response> {
  await findBatch(service.tenant, id);
  return forwardToBatches(providerOf(service), { ...caller, path: `/${id}/results` });
}

/** Hides the batch at once. The provider's copy goes when the ledger has its requests, so deleting cannot void a bill. */
export async function deleteBatch(service: ServiceContext, id: string, caller: Caller): Promise<void> {
  const { processing_status: status } = await retrieveBatch(service, id, caller);
  if (status !== "ended")
    throw new PreambleError(
      "invalid_request",
      `The batch ${id} has not ended. Cancel it, and delete it once it has.`,
    );
  await markDeleted(service.env.DB, id, Date.now() + FIRST_CHECK_MS);
  checkSoon(service, id);
}

async function refresh(service: ServiceContext, id: string, request: Forwarded): Promise<MessageBatch> {
  const row = await findBatch(service.tenant, id);
  const batch = await (await forwardToBatches(providerOf(service), request)).json<MessageBatch>();
  if (await saveLastSeen(service.env.DB, row, batch)) checkSoon(service, id);
  return batch;
}

/** If the queue refuses, the sweep gets to the batch. */
function checkSoon({ env, waitUntil }: ServiceContext, id: string): void {
  waitUntil(
    enqueue(env, { type: "batch", id }).catch((error) => logError("queue_refused", error, { type: "batch" })),
  );
}
