import { setTimeout as sleep } from "node:timers/promises";
import { MAX_BATCH_ITEMS } from "../../core/messages/batch.ts";
import type { ProviderRequest } from "../../core/provider.ts";
import { responseIn } from "../../provider/batch-api.ts";
import { type DocumentFile, KEY_LENGTH } from "./documents.ts";
import type { Endpoint } from "./endpoint.ts";
import type { BatchState, Shipment } from "./state.ts";

export interface Unsent {
  /** It opens with its document's key. */
  key: string;
  request: ProviderRequest;
  bytes: number;
}

export type Send = (unsent: Unsent) => Promise<void>;
type Advance = (document: DocumentFile, send: Send) => Promise<void>;

/** One batch is in memory at a time. With its ids and markers, this much is within a deployment's limit. */
const BATCH_BYTES = 12_000_000;
const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [250, 30_000];
const MAX_FAILED_UPLOADS = 5;
/** How far this machine's clock may be ahead of the provider's. */
const CLOCK_SKEW_MS = 10 * 60_000;

/**
 * Moves documents through Message Batches, with all batches in flight at once. A document is advanced, waits for the
 * batches that hold its requests, and is advanced again, until it sends nothing.
 */
export class Scheduler {
  readonly #endpoint: Endpoint;
  readonly #state: BatchState;
  readonly #advance: Advance;
  readonly #open = new Map<string, Shipment>();
  /** By document, how many batches it waits for, the one being filled included. */
  readonly #holds = new Map<string, number>();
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
    for (const [id, shipment] of this.#state.openBatches()) this.#watch(id, shipment);
    await this.#recover();
    for (const { key } of documents) this.#ready.add(key);

    for (
      let alone = firstAlone && !this.#state.hasReplies;
      this.#ready.size + this.#open.size > 0;
      alone = false
    ) {
      for (const key of this.#ready) {
        if (alone && this.#open.size + this.#outgoing.requests.size > 0) break;
        this.#ready.delete(key);
        const document = byKey.get(key);
        if (document && !this.#holds.has(key)) await this.#advance(document, this.#send);
      }
      await this.#ship();
      await this.#awaitResults();
    }
  }

  readonly #send: Send = async ({ key, request, bytes }) => {
    const { requests, bytes: held } = this.#outgoing;
    if (requests.size === MAX_BATCH_ITEMS || held + bytes > BATCH_BYTES) await this.#ship();
    const document = key.slice(0, KEY_LENGTH);
    if (!this.#outgoing.documents.has(document)) this.#hold([document]);
    this.#outgoing.documents.add(document);
    this.#outgoing.requests.set(key, request);
    this.#outgoing.bytes += bytes;
  };

  async #ship(): Promise<void> {
    const { requests, documents } = this.#outgoing;
    if (requests.size === 0) return;
    this.#outgoing = { requests: new Map(), documents: new Set(), bytes: 0 };
    const shipment = { at: Date.now(), requests: requests.size, documents: [...documents] };
    this.#state.sending = shipment;
    await this.#endpoint.api.create(requests).then(
      (id) => {
        this.#adopt(id, shipment);
        this.#state.sending = undefined;
        this.#failedUploads = 0;
      },
      (error) => this.#waitOut(error),
    );
    this.#release(shipment.documents);
  }

  /** After an upload that failed. Its documents are advanced again, which sends whatever no batch holds. */
  async #waitOut(error: unknown): Promise<void> {
    const { status = 500 } = responseIn(error);
    const fault = this.#endpoint.explain(error);
    if (status < 500) this.#state.sending = undefined;
    // The provider's queue is full, or the key's limit is reserved. Both ease as batches end.
    if (status === 429 && fault.retryable && this.#open.size > 0) return this.#awaitResults();
    if (!fault.retryable || ++this.#failedUploads > MAX_FAILED_UPLOADS) throw fault;
    await sleep(FIRST_WAIT_MS * 3 ** this.#failedUploads);
    await this.#recover();
  }

  /**
   * An upload whose answer never came may have made a batch. So each recent batch of that size is waited for,
   * and the ids in its results show whether it was ours.
   */
  async #recover(): Promise<void> {
    const shipment = this.#state.sending;
    if (!shipment) return;
    try {
      for await (const { id, requests } of this.#endpoint.api.createdSince(shipment.at - CLOCK_SKEW_MS))
        if (requests === shipment.requests && !this.#open.has(id)) this.#adopt(id, shipment);
    } catch (error) {
      throw this.#endpoint.explain(error);
    }
    this.#state.sending = undefined;
  }

  /** Until a batch has ended, if any is open. */
  async #awaitResults(): Promise<void> {
    const before = this.#open.size;
    for (let wait = FIRST_WAIT_MS; before > 0; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      for (const [id, shipment] of this.#open) {
        // A batch that is gone has nothing to collect, so its requests are sent again.
        const isOver = await this.#collect(id, shipment).catch(
          (error) => responseIn(error).status === 404 || Promise.reject(this.#endpoint.explain(error)),
        );
        if (!isOver) continue;
        this.#state.closeBatch(id);
        this.#open.delete(id);
        this.#release(shipment.documents);
      }
      if (this.#open.size < before) return;
      await sleep(wait);
    }
  }

  async #collect(id: string, shipment: Shipment): Promise<boolean> {
    const { api } = this.#endpoint;
    const { endedAt } = await api.status(id);
    if (endedAt === undefined) return false;
    const documents = new Set(shipment.documents);
    let results = 0;
    for await (const { customId, outcome } of api.results(id)) {
      const document = customId.slice(0, KEY_LENGTH);
      if (documents.has(document)) this.#state.save(document, customId, endedAt, outcome);
      results++;
    }
    // Results that broke off are read again.
    return results >= shipment.requests;
  }

  #adopt(id: string, shipment: Shipment): void {
    this.#state.saveBatch(id, shipment);
    this.#watch(id, shipment);
  }

  #watch(id: string, shipment: Shipment): void {
    this.#open.set(id, shipment);
    this.#hold(shipment.documents);
  }

  #hold(documents: string[]): void {
    for (const key of documents) this.#holds.set(key, (this.#holds.get(key) ?? 0) + 1);
  }

  #release(documents: string[]): void {
    for (const key of documents) {
      const left = (this.#holds.get(key) ?? 0) - 1;
      if (left > 0) this.#holds.set(key, left);
      else if (this.#holds.delete(key)) this.#ready.add(key);
    }
  }
}
