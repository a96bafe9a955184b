import { CacheMemory } from "../core/cache/memory.ts";
import type { Call } from "../core/call.ts";
import type { Provider } from "../core/provider.ts";
import type { Preview, RunResult } from "../core/result/result.ts";
import * as pipeline from "../core/run.ts";

/** One planner for each provider, since a provider is one workspace and a workspace has one cache. */
const memories = new WeakMap<Provider, CacheMemory>();

/** The whole pipeline. Its cache planner learns from the earlier calls to the same `provider`. */
export function run(call: Call, context: pipeline.RunContext): Promise<RunResult> {
  return pipeline.run(call, withMemory(call, context));
}

/** The request that `run` would send. It calls no model. */
export function preview(call: Call, context: pipeline.RunContext): Promise<Preview> {
  return pipeline.preview(call, withMemory(call, context));
}

function withMemory(call: Call, context: pipeline.RunContext): pipeline.RunContext {
  if (context.reuse || !context.provider) return context;
  const memory = memories.get(context.provider) ?? new CacheMemory();
  memories.set(context.provider, memory);
  const { reuse, gate, record } = memory.contextFor(call);
  return {
    ...context,
    reuse,
    gate,
    record: (run) => {
      record(run);
      context.record?.(run);
    },
  };
}
