import { setTimeout as sleep } from "node:timers/promises";
import { MAX_BATCH_ITEMS } from "../../core/messages/batch.ts";
import type { ProviderRequest } from "../../core/provider.ts";
import { responseIn } from "../../provider/batch-api.ts";
import { type DocumentFile, KEY_LENGTH } from "./documents.ts";
import type { Endpoint } from "./endpoint.ts";
import type { BatchState, Upload } from "./state.ts";

export interface Unsent {
  /** The request's `custom_id`, which starts with its document's key. */
  key: string;
  request: ProviderRequest;
  bytes: number;
}

export type Send = (unsent: Unsent) => Promise<void>;
type Advance = (document: DocumentFile, send: Send) => Promise<void>;

/** One batch is in memory at a time. With ids and cache markers added, this much is within a deployment's limit. */
const BATCH_BYTES = 12_000_000;
const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [250, 30_000];
const MAX_FAILED_UPLOADS = 5;
/** How far this machine's clock may be ahead of the provider's. */
const CLOCK_SKEW_MS = 10 * 60_000;

/**
 * Moves documents through Message Batches, with all batches in flight at once. `advance` sends a document's next
 * requests. It is called again when the batches that hold them have ended, until it has nothing more to send.
 */
export class Scheduler {
  readonly #endpoint: Endpoint;
  readonly #state: BatchState;
  readonly #advance: Advance;
  readonly #openBatches = new Map<string, Upload>();
  /** By document, how many batches it waits for, the one being filled included. */
  readonly #batchesAwaited = new Map<string, number>();
  readonly #ready = new Set<string>();
  #outgoing = { requests: new Map<string, ProviderRequest>(), documents: new Set<string>(), bytes: 0 };
  #failedUploads = 0;

  constructor(endpoint: Endpoint, state: BatchState, advance: Advance) {
    this.#endpoint = endpoint;
    this.#state = state;
    this.#advance = advance;
  }

  /** With `firstAlone`, the other documents wait for the first one's reply. */
  async run(documents: DocumentFile[], firstAlone: boolean): Promise<void> {
    const byKey = new Map(documents.map((document) => [document.key, document]));
    for (const [id, upload] of this.#state.openBatches()) this.#watch(id, upload);
    await this.#findLostUpload();
    for (const { key } of documents) this.#ready.add(key);

    for (
      let alone = firstAlone && !this.#state.hasReplies;
      this.#ready.size + this.#openBatches.size > 0;
      alone = false
    ) {
      for (const key of this.#ready) {
        if (alone && this.#openBatches.size + this.#outgoing.requests.size > 0) break;
        this.#ready.delete(key);
        const document = byKey.get(key);
        if (document && !this.#batchesAwaited.has(key)) await this.#advance(document, this.#send);
      }
      await this.#upload();
      await this.#awaitResults();
    }
  }

  readonly #send: Send = async ({ key, request, bytes }) => {
    const { requests, bytes: held } = this.#outgoing;
    if (requests.size === MAX_BATCH_ITEMS || held + bytes > BATCH_BYTES) await this.#upload();
    const document = key.slice(0, KEY_LENGTH);
    if (!this.#outgoing.documents.has(document)) this.#addWait([document]);
    this.#outgoing.documents.add(document);
    this.#outgoing.requests.set(key, request);
    this.#outgoing.bytes += bytes;
  };

  async #upload(): Promise<void> {
    const { requests, documents } = this.#outgoing;
    if (requests.size === 0) return;
    this.#outgoing = { requests: new Map(), documents: new Set(), bytes: 0 };
    const upload = { at: Date.now(), requests: requests.size, documents: [...documents] };
    this.#state.sending = upload;
    await this.#endpoint.api.create(requests).then(
      (id) => {
        this.#saveAndWatch(id, upload);
        this.#state.sending = undefined;
        this.#failedUploads = 0;
      },
      (error) => this.#afterFailedUpload(error),
    );
    this.#endWait(upload.documents);
  }

  /** Waits or throws. The documents are then advanced again, which resends any request that no batch holds. */
  async #afterFailedUpload(error: unknown): Promise<void> {
    const { status = 500 } = responseIn(error);
    const fault = this.#endpoint.explain(error);
    if (status < 500) this.#state.sending = undefined;
    // The provider's queue is full, or the key's limit is reserved. Both ease as batches end.
    if (status === 429 && fault.retryable && this.#openBatches.size > 0) return this.#awaitResults();
    if (!fault.retryable || ++this.#failedUploads > MAX_FAILED_UPLOADS) throw fault;
    await sleep(FIRST_WAIT_MS * 3 ** this.#failedUploads);
    await this.#findLostUpload();
  }

  /**
   * An upload whose answer never came may have made a batch. So each recent batch of that size is waited for,
   * and the ids in its results show whether it was ours.
   */
  async #findLostUpload(): Promise<void> {
    const upload = this.#state.sending;
    if (!upload) return;
    try {
      for await (const { id, requests } of this.#endpoint.api.createdSince(upload.at - CLOCK_SKEW_MS))
        if (requests === upload.requests && !this.#openBatches.has(id)) this.#saveAndWatch(id, upload);
    } catch (error) {
      throw this.#endpoint.explain(error);
    }
    this.#state.sending = undefined;
  }

  /** Polls until one of the open batches has ended and its results are saved. Returns at once if none is open. */
  async #awaitResults(): Promise<void> {
    const before = this.#openBatches.size;
    for (let wait = FIRST_WAIT_MS; before > 0; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      for (const [id, upload] of this.#openBatches) {
        // A batch that is gone has nothing to collect, so its requests are sent again.
        const isOver = await this.#collect(id, upload).catch(
          (error) => responseIn(error).status === 404 || Promise.reject(this.#endpoint.explain(error)),
        );
        if (!isOver) continue;
        this.#state.closeBatch(id);
        this.#openBatches.delete(id);
        this.#endWait(upload.documents);
      }
      if (this.#openBatches.size < before) return;
      await sleep(wait);
    }
  }

  async #collect(id: string, upload: Upload): Promise<boolean> {
    const { api } = this.#endpoint;
    const { endedAt } = await api.status(id);
    if (endedAt === undefined) return false;
    const documents = new Set(upload.documents);
    let results = 0;
    for await (const { customId, outcome } of api.results(id)) {
      const document = customId.slice(0, KEY_LENGTH);
      if (documents.has(document)) this.#state.save(document, customId, endedAt, outcome);
      results++;
    }
    // Results that broke off are read again.
    return results >= upload.requests;
  }

  #saveAndWatch(id: string, upload: Upload): void {
    this.#state.saveBatch(id, upload);
    this.#watch(id, upload);
  }

  #watch(id: string, upload: Upload): void {
    this.#openBatches.set(id, upload);
    this.#addWait(upload.documents);
  }

  #addWait(documents: string[]): void {
    for (const key of documents) this.#batchesAwaited.set(key, (this.#batchesAwaited.get(key) ?? 0) + 1);
  }

  #endWait(documents: string[]): void {
    for (const key of documents) {
      const left = (this.#batchesAwaited.get(key) ?? 0) - 1;
      if (left > 0) this.#batchesAwaited.set(key, left);
      else if (this.#batchesAwaited.delete(key)) this.#ready.add(key);
    }
  }
}
