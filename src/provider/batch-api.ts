import { APIError } from "@anthropic-ai/sdk/core/error";
import { Batches, type MessageBatch } from "@anthropic-ai/sdk/resources/messages/batches";
import { parseJson } from "../core/lib/json-exact.ts";
import type { ProviderRequest } from "../core/provider.ts";
import { type ProviderOptions, sdkClient } from "./anthropic.ts";
import { type ItemResult, readResults } from "./forward-batch.ts";
import { withRetries } from "./retry.ts";

export interface BatchStatus {
  id: string;
  requests: number;
  createdAt: number;
  endedAt: number | undefined;
}

const UPLOAD_TIMEOUT_MS = 600_000;
/** Asking after a batch is free, so it is retried for minutes. */
const POLL_RETRIES = { maxRetries: 8, maxWaitMs: 60_000 };

/** Message Batches, at the provider or a deployment. It throws the SDK's errors, for `translateFault`. */
export class BatchApi {
  readonly #client: ReturnType<typeof sdkClient>;
  readonly #batches: Batches;
  readonly #apiKey: string;

  constructor(options: ProviderOptions) {
    this.#client = sdkClient(options);
    this.#batches = new Batches(this.#client);
    this.#apiKey = options.apiKey;
  }

  /** Tries once, and takes no abort signal: the response holds the only record of a batch that will be billed. */
  async create(items: Iterable<[key: string, request: ProviderRequest]>): Promise<string> {
    const requests = Array.from(items, ([key, request]) => ({ custom_id: key, params: request }));
    return (await this.#batches.create({ requests }, { timeout: UPLOAD_TIMEOUT_MS })).id;
  }

  async status(id: string, signal?: AbortSignal): Promise<BatchStatus> {
    return statusOf(await withRetries(() => this.#batches.retrieve(id), POLL_RETRIES, signal));
  }

  /** Newest first. */
  async *createdSince(time: number): AsyncGenerator<BatchStatus> {
    for await (const batch of await withRetries(() => this.#batches.list({ limit: 100 }), POLL_RETRIES)) {
      if (Date.parse(batch.created_at) < time) return;
      yield statusOf(batch);
    }
  }

  /** Not through the SDK's own reader, which would round a large integer in a tool call. */
  async *results(id: string): AsyncGenerator<ItemResult> {
    const open = async (): Promise<Response> => {
      const { results_url } = await this.#batches.retrieve(id);
      if (!results_url) throw new Error(`The batch ${id} ended with no results.`);
      return this.#client
        .get(results_url, { headers: { Accept: "application/binary" }, stream: true })
        .asResponse();
    };
    yield* readResults(await withRetries(open, POLL_RETRIES), this.#apiKey, parseJson);
  }
}

function statusOf({
  id,
  request_counts,
  created_at,
  ended_at,
  processing_status,
}: MessageBatch): BatchStatus {
  return {
    id,
    requests: Object.values(request_counts).reduce((sum, count) => sum + count, 0),
    createdAt: Date.parse(created_at),
    endedAt: processing_status === "ended" ? Date.parse(ended_at ?? created_at) : undefined,
  };
}

/** The status of the response that an error came with, if one did, and a deployment's own code and words. */
export function responseIn(error: unknown): { status?: number; code?: string; message?: string } {
  if (!(error instanceof APIError)) return {};
  return { status: error.status, code: error.errorCode ?? undefined, message: error.apiMessage ?? undefined };
}
