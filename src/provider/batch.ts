import { APIError } from "@anthropic-ai/sdk/core/error";
import {
  Batches,
  type MessageBatchIndividualResponse,
  type MessageBatchResult,
} from "@anthropic-ai/sdk/resources/messages/batches";
import { PreambleError } from "../core/errors.ts";
import { randomBase62 } from "../core/lib/ids.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { splitLines } from "../core/lib/lines.ts";
import type { Provider, ProviderRequest, Reply } from "../core/provider.ts";
import { anthropicProvider, type ProviderOptions, sdkClient } from "./anthropic.ts";
import { faultOfBody, translateFault } from "./faults.ts";
import { toReply } from "./reply.ts";
import { DEFAULT_RETRIES, pause, withRetries } from "./retry.ts";

export interface BatchOptions extends ProviderOptions {
  /** By a request's `key`, the batch that an earlier process put it in. It is collected, not sent again. */
  submitted?: ReadonlyMap<string, string>;
  /** Called as soon as a batch exists, so that its id can be saved. */
  onSubmit?(batchId: string, keys: string[]): void;
  /** A batch is sent once no request has arrived for this long. */
  gatherMs?: number;
  /** The longest wait between two looks at a batch. */
  pollMs?: number;
}

interface Item {
  key: string;
  request: ProviderRequest;
  signal: AbortSignal | undefined;
  resolve(reply: Reply): void;
  reject(error: PreambleError): void;
}

// Well inside the provider's 100,000 requests and 256 MB, at three bytes a character.
const MAX_ITEMS = 50_000;
const MAX_CHARACTERS = 64_000_000;
const UPLOAD_TIMEOUT_MS = 600_000;
/** Asking after a batch is free, so it is retried for minutes. */
const POLL_RETRIES = { maxRetries: 8, maxWaitMs: 60_000 };

/**
 * Gathers concurrent `send` calls into Message Batches, at half the price. An abort only ends the wait: the
 * batch goes on, and `submitted` collects it later.
 */
export function batchProvider(options: BatchOptions): Provider {
  const { apiKey, submitted, gatherMs = 250, pollMs = 30_000 } = options;
  const { simulated, countTokens } = anthropicProvider(options);
  const client = sdkClient(options);
  const batches = new Batches(client);
  const gathered: Item[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;

  function flush(): void {
    const groups = new Map<string | undefined, Item[]>();
    for (const item of stillWanted(gathered.splice(0))) {
      const batchId = submitted?.get(item.key);
      if (!groups.get(batchId)?.push(item)) groups.set(batchId, [item]);
    }
    for (const [batchId, items] of groups) void (batchId ? resume(batchId, items) : submit(items));
  }

  async function submit(all: Item[]): Promise<void> {
    await Promise.all(Array.from(withinLimits(all), (items) => submitOne(items).catch(failing(items))));
  }

  // Takes no abort signal: the response holds the only record of a batch that will be billed.
  async function submitOne(items: Item[]): Promise<void> {
    const requests = items.map(({ key, request }) => ({ custom_id: key, params: request }));
    const create = (): Promise<{ id: string }> =>
      batches.create({ requests }, { timeout: UPLOAD_TIMEOUT_MS });
    const { id } = await withRetries(create, {
      ...DEFAULT_RETRIES,
      maxRetries: options.maxRetries ?? DEFAULT_RETRIES.maxRetries,
    });
    options.onSubmit?.(
      id,
      items.map(({ key }) => key),
    );
    for (const [item, result] of await collect(id, items)) item.reject(faultOf(id, result, apiKey));
  }

  /** What failed was not billed, and a batch that is gone has nothing to collect, so both are sent again. */
  async function resume(batchId: string, items: Item[]): Promise<void> {
    try {
      await submit([...(await collect(batchId, items)).keys()]);
    } catch (error) {
      if (error instanceof APIError && error.status === 404) await submit(items);
      else failing(items)(error);
    }
  }

  /** Resolves the items that succeeded, and returns the others with their results. */
  async function collect(batchId: string, items: Item[]): Promise<Map<Item, MessageBatchResult | undefined>> {
    let waiting = stillWanted(items);
    for (let wait = gatherMs; waiting.length > 0; wait *= 2) {
      const signal = waiting[0]?.signal;
      const batch = await withRetries(() => batches.retrieve(batchId), POLL_RETRIES, signal);
      if (batch.processing_status === "ended") break;
      await pause(Math.min(wait, pollMs), signal);
      waiting = stillWanted(waiting);
    }
    const failed = new Map<Item, MessageBatchResult | undefined>(waiting.map((item) => [item, undefined]));
    if (waiting.length === 0) return failed;
    const byKey = new Map(waiting.map((item) => [item.key, item]));
    for await (const { text } of splitLines(await withRetries(() => openResults(batchId), POLL_RETRIES))) {
      const { custom_id, result }: MessageBatchIndividualResponse = parseJson(text);
      const item = byKey.get(custom_id);
      if (item && result.type === "succeeded") {
        item.resolve(toReply(result.message));
        failed.delete(item);
      } else if (item) failed.set(item, result);
    }
    return failed;
  }

  /** As text: the SDK's own reader would round a large integer in a tool call. */
  async function openResults(batchId: string): Promise<AsyncIterable<string> | string[]> {
    const { results_url } = await batches.retrieve(batchId);
    if (!results_url) throw new Error(`The batch ${batchId} ended with no results.`);
    const headers = { Accept: "application/binary" };
    const { body } = await client.get(results_url, { headers, stream: true }).asResponse();
    return body?.pipeThrough(new TextDecoderStream()) ?? [];
  }

  function failing(items: Item[]): (error: unknown) => void {
    return (error) => {
      for (const { reject, signal } of items) reject(translateFault(error, apiKey, signal));
    };
  }

  function stillWanted(items: Item[]): Item[] {
    failing(items.filter(({ signal }) => signal?.aborted))(undefined);
    return items.filter(({ signal }) => !signal?.aborted);
  }

  return {
    simulated,
    countTokens,
    priceFactor: 0.5,
    async send(request, { key = randomBase62(), signal, onUsage, onText } = {}) {
      const reply = await new Promise<Reply>((resolve, reject) => {
        gathered.push({ key, request, signal, resolve, reject });
        clearTimeout(timer);
        timer = setTimeout(flush, gatherMs);
      });
      onUsage?.(reply.usage, reply.billing);
      onText?.(reply.text);
      return reply;
    },
  };
}

function* withinLimits(items: Item[]): Generator<Item[]> {
  let part: Item[] = [];
  let characters = 0;
  for (const item of items) {
    const { length } = JSON.stringify(item.request);
    if (part.length === MAX_ITEMS || (part.length > 0 && characters + length > MAX_CHARACTERS)) {
      yield part;
      [part, characters] = [[], 0];
    }
    part.push(item);
    characters += length;
  }
  if (part.length > 0) yield part;
}

function faultOf(batchId: string, result: MessageBatchResult | undefined, apiKey: string): PreambleError {
  if (result?.type === "errored") return translateFault(faultOfBody(result.error), apiKey);
  const message = `The request is ${result?.type ?? "missing"} in batch ${batchId}, and was not billed. Send it again.`;
  return new PreambleError(result?.type === "expired" ? "provider_timeout" : "provider_error", message);
}
