import type { Batch, BatchesQuery, MessageBatch } from "../contract/batches.ts";
import type { ListQuery } from "../contract/common.ts";
import { ANTHROPIC_VERSION } from "../contract/headers.ts";
import { type Http, type Paged, path, type RequestOptions } from "./http.ts";

const headers = { "anthropic-version": ANTHROPIC_VERSION };

/** Batches are created with the provider's SDK. `list` and `get` need the `read` scope, and the rest `messages`. */
export function batches(http: Http) {
  return {
    /** Newest first, as each was last seen. */
    list: (query?: ListQuery<typeof BatchesQuery>, options?: RequestOptions): Paged<Batch> =>
      http.list("/v1/batches", query, options),
    get: (id: string, options?: RequestOptions): Promise<Batch> =>
      http.json("GET", path`/v1/batches/${id}`, options),
    /** Asks the provider how the batch stands now. */
    refresh: (id: string, options?: RequestOptions): Promise<MessageBatch> =>
      http.json("GET", path`/v1/messages/batches/${id}`, { ...options, headers }),
    cancel: (id: string, options?: RequestOptions): Promise<MessageBatch> =>
      http.json("POST", path`/v1/messages/batches/${id}/cancel`, { ...options, headers }),
    /** The provider's JSON lines, in any order. */
    results: (id: string, options?: RequestOptions): Promise<Response> =>
      http.send("GET", path`/v1/messages/batches/${id}/results`, { ...options, headers }),
  };
}
