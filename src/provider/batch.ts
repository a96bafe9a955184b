import { PreambleError } from "../core/errors.ts";
import { randomBase62 } from "../core/lib/ids.ts";
import { BATCH_PRICE_FACTOR } from "../core/messages/batch.ts";
import type { Provider, ProviderRequest, Reply } from "../core/provider.ts";
import { anthropicProvider, type ProviderOptions } from "./anthropic.ts";
import { BatchApi, responseIn } from "./batch-api.ts";
import { translateFault } from "./faults.ts";
import { notRun } from "./forward-batch.ts";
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

/**
 * Gathers concurrent `send` calls into Message Batches, at half the price. An abort only ends the wait: the
 * batch goes on, and `submitted` collects it later.
 */
export function batchProvider(options: BatchOptions): Provider {
  const { apiKey, submitted, gatherMs = 250, pollMs = 30_000 } = options;
  const { simulated, countTokens } = anthropicProvider(options);
  const api = new BatchApi(options);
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

  async function submitOne(items: Item[]): Promise<void> {
    const create = (): Promise<string> => api.create(items.map(({ key, request }) => [key, request]));
    const id = await withRetries(create, {
      ...DEFAULT_RETRIES,
      maxRetries: options.maxRetries ?? DEFAULT_RETRIES.maxRetries,
    });
    options.onSubmit?.(
      id,
      items.map(({ key }) => key),
    );
    for (const [item, fault] of await collect(id, items)) item.reject(fault);
  }

  /** What failed was not billed, and a batch that is gone has nothing to collect, so both are sent again. */
  async function resume(batchId: string, items: Item[]): Promise<void> {
    try {
      await submit([...(await collect(batchId, items)).keys()]);
    } catch (error) {
      if (responseIn(error).status === 404) await submit(items);
      else failing(items)(error);
    }
  }

  /** Resolves the items that succeeded, and returns the others with their faults. */
  async function collect(batchId: string, items: Item[]): Promise<Map<Item, PreambleError>> {
    let waiting = stillWanted(items);
    for (let wait = gatherMs; waiting.length > 0; wait *= 2) {
      const signal = waiting[0]?.signal;
      if ((await api.status(batchId, signal)).endedAt !== undefined) break;
      await pause(Math.min(wait, pollMs), signal);
      waiting = stillWanted(waiting);
    }
    const missing = notRun("missing");
    const failed = new Map(waiting.map((item) => [item, missing]));
    if (waiting.length === 0) return failed;
    const byKey = new Map(waiting.map((item) => [item.key, item]));
    for await (const { customId, outcome } of api.results(batchId)) {
      const item = byKey.get(customId);
      if (!item) continue;
      if (outcome instanceof PreambleError) failed.set(item, outcome);
      else {
        item.resolve(outcome);
        failed.delete(item);
      }
    }
    return failed;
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
    priceFactor: BATCH_PRICE_FACTOR,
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
