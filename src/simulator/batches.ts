import { LRUCache } from "lru-cache";
import { z } from "zod";
import { randomBase62 } from "../core/lib/ids.ts";
import { isObject, type JsonObject } from "../core/lib/json.ts";
import { ApiFailure, errorBody, invalid } from "./failure.ts";
import type { Messages } from "./messages.ts";
import { type Reply, scriptedError } from "./reply/deliver.ts";
import type { Dialect } from "./request/http.ts";
import { parseWire } from "./request/wire.ts";
import type { Settings } from "./settings.ts";

const DAY_MS = 86_400_000;
const RESULTS_KEPT_MS = 29 * DAY_MS;
const BATCHES_KEPT = 100;

const BatchRequest = z.strictObject({
  requests: z
    .array(
      z.strictObject({
        custom_id: z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/),
        params: z.custom<JsonObject>(isObject, "Input should be a valid dictionary"),
      }),
    )
    .min(1)
    .max(100_000)
    .refine(
      (items) => new Set(items.map((item) => item.custom_id)).size === items.length,
      "custom_id must be unique",
    ),
});

type Item = z.output<typeof BatchRequest>["requests"][number];
type Result = JsonObject & { type: "succeeded" | "errored" | "canceled" | "expired" };

interface Batch {
  id: string;
  dialect: Dialect;
  items: Item[];
  createdAt: number;
  cancelledAt?: number;
  /** Set once, by the first request that finds the batch due. */
  ending?: Promise<void>;
  endedAt?: number;
  results: { custom_id: string; result: Result }[];
}

/** Nothing runs in the background: a batch is worked through when someone asks after it and it is due. */
export class Batches {
  readonly #messages: Messages;
  readonly #settings: Settings;
  readonly #running = new Map<string, Batch>();
  readonly #ended = new LRUCache<string, Batch>({ max: BATCHES_KEPT });

  constructor(messages: Messages, settings: Settings) {
    this.#messages = messages;
    this.#settings = settings;
  }

  create(body: unknown, dialect: Dialect, log: (params: JsonObject) => void): JsonObject {
    const items = parseWire(BatchRequest, body).requests;
    for (const { params } of items) log(params);
    const batch = {
      id: `msgbatch_${randomBase62(24)}`,
      dialect,
      items,
      createdAt: this.#settings.now(),
      results: [],
    };
    this.#running.set(batch.id, batch);
    return present(batch);
  }

  async retrieve(id: string, origin: string): Promise<JsonObject> {
    return present(await this.#settled(id), origin);
  }

  /** Newest first, on one page. */
  list(origin: string): JsonObject {
    const all = [...this.#running.values(), ...this.#ended.values()].sort(
      (a, b) => b.createdAt - a.createdAt,
    );
    const data = all.map((batch) => present(batch, origin));
    return { data, has_more: false, first_id: all[0]?.id ?? null, last_id: all.at(-1)?.id ?? null };
  }

  async delete(id: string): Promise<JsonObject> {
    const { endedAt } = await this.#settled(id);
    if (endedAt === undefined) throw invalid(`Batch ${id} has not ended, so it cannot be deleted.`);
    this.#ended.delete(id);
    return { id, type: "message_batch_deleted" };
  }

  cancel(id: string): JsonObject {
    const batch = this.#find(id);
    if (batch.ending) throw invalid(`Batch ${id} has ended, so it cannot be canceled.`);
    batch.cancelledAt ??= this.#settings.now();
    return present(batch);
  }

  async results(id: string): Promise<string> {
    const { endedAt, results } = await this.#settled(id);
    if (endedAt === undefined) throw invalid(`Batch ${id} has not ended, so it has no results yet.`);
    // The provider promises no order, so a caller that relies on one should fail here.
    return results
      .map((line) => `${JSON.stringify(line)}\n`)
      .reverse()
      .join("");
  }

  #find(id: string): Batch {
    const batch = this.#running.get(id) ?? this.#ended.get(id);
    if (batch && this.#settings.now() < batch.createdAt + RESULTS_KEPT_MS) return batch;
    throw new ApiFailure({ status: 404, message: `No batch has the id ${id}.` });
  }

  async #settled(id: string): Promise<Batch> {
    const batch = this.#find(id);
    const dueAt = batch.cancelledAt ?? batch.createdAt + Math.min(this.#settings.batchMs, DAY_MS);
    if (this.#settings.now() >= dueAt) batch.ending ??= this.#end(batch);
    await batch.ending;
    return batch;
  }

  async #end(batch: Batch): Promise<void> {
    const expired = this.#settings.batchMs > DAY_MS ? "expired" : undefined;
    const unrun = batch.cancelledAt === undefined ? expired : "canceled";
    const replies: Reply[] = [];
    for (const { custom_id, params } of batch.items) {
      const result: Result = unrun ? { type: unrun } : await this.#run(params, batch.dialect, replies);
      batch.results.push({ custom_id, result });
    }
    for (const reply of replies) reply.begin();
    batch.items = [];
    batch.endedAt = this.#settings.now();
    this.#running.delete(batch.id);
    this.#ended.set(batch.id, batch);
  }

  async #run(params: JsonObject, dialect: Dialect, unbegun: Reply[]): Promise<Result> {
    try {
      const admitted = this.#messages.admit(params, dialect);
      const { request } = admitted;
      if (request.stream || request.speed || request.max_tokens === 0) {
        throw invalid("`stream`, `speed` and `max_tokens: 0` are not supported in a batch.");
      }
      const scripted = await this.#messages.script.next(request);
      if (scripted.error || scripted.fault) throw new ApiFailure(scriptedError(scripted));
      const reply = this.#messages.reply(admitted, this.#messages.look(admitted), scripted, "batch");
      reply.meter(reply.message.usage.output_tokens);
      if (this.#settings.batchItemsShareCache) reply.begin();
      else unbegun.push(reply);
      return { type: "succeeded", message: reply.message };
    } catch (failure) {
      if (!(failure instanceof ApiFailure)) throw failure;
      return { type: "errored", error: errorBody(failure.error) };
    }
  }
}

function present(
  { id, items, results, createdAt, cancelledAt, endedAt }: Batch,
  origin?: string,
): JsonObject {
  const time = (ms: number | undefined): string | null =>
    ms === undefined ? null : new Date(ms).toISOString();
  const counts = { processing: items.length, succeeded: 0, errored: 0, canceled: 0, expired: 0 };
  for (const { result } of results) counts[result.type] += 1;
  const running = cancelledAt === undefined ? "in_progress" : "canceling";
  return {
    id,
    type: "message_batch",
    processing_status: endedAt === undefined ? running : "ended",
    request_counts: counts,
    created_at: time(createdAt),
    expires_at: time(createdAt + DAY_MS),
    cancel_initiated_at: time(cancelledAt),
    ended_at: time(endedAt),
    archived_at: null,
    results_url: endedAt === undefined ? null : `${origin}/v1/messages/batches/${id}/results`,
  };
}
