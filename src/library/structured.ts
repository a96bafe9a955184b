import type { z } from "zod";
import { type Call, CallOptions } from "../core/call.ts";
import { invalidField, PreambleError, validationFailed } from "../core/errors.ts";
import { type JsonObject, jsonPointer } from "../core/lib/json.ts";
import {
  changesValues,
  isZodSchema,
  type OutputOptions,
  parseWithZod,
  zodOutput,
} from "../core/output/zod.ts";
import type { Prompt } from "../core/prompts/prompt.ts";
import type { Provider } from "../core/provider.ts";
import type { ObjectResult, RunResult } from "../core/result/result.ts";
import { anthropicProvider } from "../provider/anthropic.ts";
import { run } from "./run.ts";

export interface StructuredCall<Schema> extends Omit<CallOptions, "output">, OutputOptions {
  /** Zod or JSON Schema. Leave it out to use the prompt's own output. */
  schema?: Schema;
  /** From a `PromptRegistry`, or the text of the message, as in the client. */
  prompt?: Prompt | string;
  system?: string;
  model?: string;
  /** Anthropic by default, with `ANTHROPIC_API_KEY` and `ANTHROPIC_BASE_URL`. */
  provider?: Provider;
  signal?: AbortSignal;
}

/** Asks for a value that matches a schema, through the same pipeline as the service. */
export function generateStructured<Schema extends z.core.$ZodType>(
  call: StructuredCall<Schema> & { schema: Schema },
): Promise<ObjectResult<z.output<Schema>>>;
export function generateStructured(call: StructuredCall<JsonObject>): Promise<ObjectResult<unknown>>;
export async function generateStructured(
  call: StructuredCall<z.core.$ZodType | JsonObject>,
): Promise<RunResult> {
  const {
    schema,
    rules,
    cite,
    maxAttempts,
    groundingDrop,
    prompt: promptOrText,
    system,
    model,
    provider,
    signal,
    ...rest
  } = call;
  const isText = typeof promptOrText === "string";
  if (isText && rest.question !== undefined)
    throw invalidField("/prompt", "The message is given as both prompt and question. Keep one.");
  const [prompt, question] = isText ? [undefined, promptOrText] : [promptOrText, rest.question];
  const { output, refine } = outputOf(schema, prompt);
  const given = Object.entries({ rules, cite, maxAttempts, groundingDrop }).filter(
    ([, value]) => value !== undefined,
  );
  const options = parseOptions({ ...rest, question, output: { ...output, ...Object.fromEntries(given) } });

  const result = await run(
    { ...options, prompt, model, refine, agent: { instructions: system } },
    { provider: provider ?? providerFromEnvironment(), signal },
  );
  return isZodSchema(schema) ? { ...result, object: await parsed(schema, result) } : result;
}

function outputOf(
  schema: z.core.$ZodType | JsonObject | undefined,
  prompt?: Prompt,
): Pick<Call, "output" | "refine"> {
  if (isZodSchema(schema)) return zodOutput(schema);
  if (typeof schema?.safeParse === "function")
    throw invalidField("/schema", "This is a Zod 3 schema. Use Zod 4.");
  if (schema !== undefined) return { output: { type: "object", schema } };
  if (prompt?.definition.output?.type === "object")
    return { output: prompt.definition.output, refine: prompt.refine };
  throw invalidField("/schema", "Give a schema, or a prompt whose output has one.");
}

function parseOptions(input: unknown): CallOptions {
  const { data, error } = CallOptions.safeParse(input);
  if (data) return data;
  throw validationFailed(
    error.issues.map(({ code, path, message }) => ({
      code,
      location: "body",
      path: jsonPointer(path),
      message,
    })),
  );
}

/** Kept while the environment stays the same, since the planner's memory goes with the provider. */
let fromEnvironment: { settings: string; provider: Provider } | undefined;

function providerFromEnvironment(): Provider {
  const {
    ANTHROPIC_API_KEY: apiKey,
    ANTHROPIC_BASE_URL: baseUrl,
    ANTHROPIC_WORKSPACE_ID: workspaceId,
  } = globalThis.process?.env ?? {};
  if (!apiKey)
    throw new PreambleError("provider_not_configured", "Set ANTHROPIC_API_KEY, or pass a provider.");
  const settings = JSON.stringify([apiKey, baseUrl, workspaceId]);
  if (fromEnvironment?.settings !== settings) {
    // The SDK would hold on to today's global `fetch`, which tests and tracers replace.
    const provider = anthropicProvider({ apiKey, baseUrl, workspaceId, fetch: (...call) => fetch(...call) });
    fromEnvironment = { settings, provider };
  }
  return fromEnvironment.provider;
}

/** Zod passed the value before any drop. If a drop broke a refinement, `warnings` says so. */
async function parsed(schema: z.core.$ZodType, result: RunResult): Promise<unknown> {
  const { success, data } = await parseWithZod(schema, result.object);
  if (success) return data;
  if (!changesValues(schema)) return result.object;
  const { id, usage, costUsd, attempts, grounding, warnings } = result;
  const reason =
    warnings.find(({ code }) => code === "grounding_broke_rule")?.message ?? "Zod refused the value.";
  throw new PreambleError(
    "output_invalid",
    `${reason} So the schema's transforms cannot run. Write that check as a CEL rule, or set groundingDrop to false.`,
    { details: { id, usage, costUsd, attempts, grounding } },
  );
}
