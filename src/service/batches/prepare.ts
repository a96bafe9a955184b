import type { MessagesHeaders, PreambleField } from "../../contract/messages.ts";
import { headOf } from "../../core/cache/points.ts";
import { invalidField, PreambleError } from "../../core/errors.ts";
import { BATCH_PRICE_FACTOR, type BatchItem, itemRunId } from "../../core/messages/batch.ts";
import { MessagesBody } from "../../core/messages/body.ts";
import { outlineOf } from "../../core/messages/outline.ts";
import { readRequest } from "../../core/messages/read.ts";
import { newestText } from "../../core/messages/relay.ts";
import { costFactorsOf } from "../../core/spend/cost-factors.ts";
import { worstCaseNano } from "../../core/spend/worst-case.ts";
import type { Forwarded } from "../../provider/forward.ts";
import type { PendingItem } from "../../store/batches/items.ts";
import { boundedNames, KEPT_TEXT_LENGTH } from "../../store/ledger/row.ts";
import type { ServiceContext } from "../context.ts";
import { prepare } from "../messages.ts";
import type { AgentAndPrompt } from "../resolve-call.ts";

/** Stored prompts can multiply a body's size. It, the result and the copy that is sent must fit a Worker's memory. */
const MAX_PREPARED_MIB = 24;
/** Each may take a query of D1. */
const MAX_PROMPTS = 10;

export interface BatchCall {
  items: BatchItem[];
  options: MessagesHeaders;
  forwarded: Forwarded;
  preambleOf(body: MessagesBody): PreambleField | undefined;
  findPrompt(promptId: string): Promise<AgentAndPrompt>;
}

export type PreparedItem = BatchItem & { pending: PendingItem };

/**
 * Gives each request the guards, tag and stored prompt of a single call. One that is refused refuses the batch.
 * Markers stay as they are: the planner forecasts from the timing of live calls, which says nothing of a batch's.
 */
export async function prepareItems(
  service: ServiceContext,
  withoutPrompt: AgentAndPrompt,
  batch: BatchCall,
  batchRunId: string,
): Promise<PreparedItem[]> {
  const { account, limit } = service.caller;
  const { catalog } = service.deployment.settings;
  const read = {
    catalog,
    betas: batch.forwarded.headers.get("anthropic-beta") ?? undefined,
  };
  const prompts = new Map<string, AgentAndPrompt>();

  async function find(promptId: string): Promise<AgentAndPrompt> {
    if (prompts.size === MAX_PROMPTS && !prompts.has(promptId))
      throw invalidField(
        "/preamble/promptId",
        `A batch names at most ${MAX_PROMPTS} stored prompts. Split it.`,
      );
    const found = prompts.get(promptId) ?? (await batch.findPrompt(promptId));
    prompts.set(promptId, found);
    return found;
  }

  async function prepareItem({ customId, params }: BatchItem): Promise<PreparedItem> {
    const given = new MessagesBody(params);
    const preamble = batch.preambleOf(given);
    const found = preamble ? await find(preamble.promptId) : withoutPrompt;
    const { entry, body, outputFields } = await prepare(
      service,
      found,
      { ...batch, body: given, preamble },
      true,
    );
    const request = await readRequest(body, read);
    const { model, bounds } = request;
    const { promptId, promptRef, label, pinned, samplingUnit } = entry;
    const facts = {
      model: model.id,
      promptId,
      promptRef,
      label,
      pinned,
      samplingUnit,
      variables: boundedNames(entry.variables),
      outputFields: boundedNames(outputFields),
      prefixSignature: headOf(request.prefixes).at(-1)?.hash ?? null,
      reservedNano:
        limit &&
        worstCaseNano({
          model,
          ...bounds,
          factors: costFactorsOf(outlineOf(body)),
          catalog,
          priceFactor: BATCH_PRICE_FACTOR,
        }),
    };
    // One character more than a run keeps, so that it can say that the text was cut.
    const input = account.keep_text
      ? newestText(request)
          .slice(0, KEPT_TEXT_LENGTH + 1)
          .toWellFormed()
      : null;
    const pending = { runId: await itemRunId(batchRunId, customId), facts, input };
    return { customId, params: body.bytes, pending };
  }

  const prepared: PreparedItem[] = [];
  let bytes = 0;
  for (const [index, item] of batch.items.entries()) {
    const next = await prepareItem(item).catch((error) => Promise.reject(naming(item, index, error)));
    bytes += next.params.length;
    if (bytes > MAX_PREPARED_MIB * 2 ** 20) {
      const message = `With its stored prompts the batch is over the limit of ${MAX_PREPARED_MIB} MiB. Send at most the first ${index} requests in one batch.`;
      throw new PreambleError("invalid_request", message, { status: 413 });
    }
    prepared.push(next);
  }
  return prepared;
}

function naming({ customId }: BatchItem, index: number, error: unknown): unknown {
  if (!(error instanceof PreambleError)) return error;
  const { code, message, param = "", status, details, cause } = error;
  const evidence = { param: `/requests/${index}/params${param}`, status, details, cause };
  return new PreambleError(code, `Request "${customId}": ${message}`, evidence);
}
