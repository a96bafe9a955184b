import type { Call } from "../../core/call.ts";
import { type ObjectOutput, resolveOutput } from "../../core/output/spec.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import type { Preview, RunResult } from "../../core/result/result.ts";

/** The text of a Zod module. No hash covers its refinements, so a resumed run compares this too. */
type SchemaSource = { schemaSource?: string };

export type PromptCall = Call & SchemaSource & { prompt: Prompt };

/** Which requests are in which Message Batch, kept so that a resumed run collects them. */
export interface BatchLog {
  submitted: ReadonlyMap<string, string>;
  onSubmit(batchId: string, keys: string[]): void;
}

/** Where prompts are found and run: in this process, or on a deployment. */
export interface Target {
  /** Everything about the target that can change an answer. Saved answers are reused only under the same. */
  identity: unknown;
  simulated: boolean;
  prompt(reference: string): Promise<Prompt & { file?: SchemaSource }>;
  preview(call: Call): Promise<Preview>;
  run(call: Call, options?: { onText?: (delta: string) => void }): Promise<RunResult>;
  /** Runs calls through Message Batches. `key` names a call, and is the same when a run is resumed. */
  batch(log: BatchLog, signal?: AbortSignal): (call: Call, key: string) => Promise<RunResult>;
}

/** Undefined when the call is answered in text. */
export function objectOutputOf(call: Call): ObjectOutput | undefined {
  const output = resolveOutput(call.output, call.prompt?.definition.output);
  return output?.type === "object" ? output : undefined;
}

/** Names one request of a call in a batch, so that a resumed repair finds each of its attempts. */
export function requestKeyOf(callKey: string, attempt: number): string {
  return `${callKey}-${attempt}`;
}

export function callKeyOf(requestKey: string): string {
  return requestKey.slice(0, requestKey.lastIndexOf("-"));
}
