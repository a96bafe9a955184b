import { CacheMemory } from "../../core/cache/memory.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import type { Provider } from "../../core/provider.ts";
import { preview, run } from "../../core/run.ts";
import type { PromptRegistry } from "../../library/registry/registry.ts";
import { anthropicProvider, type ProviderOptions } from "../../provider/anthropic.ts";
import { batchProvider } from "../../provider/batch.ts";
import { requestKeyOf, type Target } from "./target.ts";

/** Prompt files, run through the pipeline in this process. */
export function localTarget(registry: PromptRegistry, options: ProviderOptions, catalog?: Catalog): Target {
  const provider = anthropicProvider(options);
  const memory = new CacheMemory();
  return {
    identity: { baseUrl: options.baseUrl, simulated: provider.simulated },
    simulated: provider.simulated,
    prompt: (reference) => registry.get(reference),
    preview: (call) => preview(call, { provider, catalog }),
    run: (call, { onText } = {}) => run(call, { provider, catalog, onText, ...memory.contextFor(call) }),
    batch(log, signal) {
      const batches = batchProvider({ ...options, submitted: log.submitted, onSubmit: log.onSubmit });
      // The first case's batch writes the prefix, which has to last until the provider gets to the next batch.
      const cache = { ttl: "1h", documents: false } as const;
      return (call, key) => run({ cache, ...call }, { provider: keyed(batches, key), catalog, signal });
    },
  };
}

function keyed(provider: Provider, key: string): Provider {
  let attempt = 0;
  return {
    ...provider,
    send: (request, options) => provider.send(request, { ...options, key: requestKeyOf(key, ++attempt) }),
  };
}
