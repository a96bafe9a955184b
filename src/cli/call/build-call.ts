import { basename } from "node:path";
import type { Document } from "../../core/call.ts";
import { JsonObject } from "../../core/lib/json.ts";
import { DEFAULT_MAX_ATTEMPTS } from "../../core/output/spec.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { badInput } from "../../eval/bad-input.ts";
import { readDocumentFile } from "../../eval/document-file.ts";
import { readVariable } from "../../eval/golden/variable.ts";
import { objectOutputOf, type PromptCall, type Target } from "../../eval/target/target.ts";
import { readJson } from "../../eval/text-file.ts";
import { loadSchemaFile } from "../../library/registry/schema-file.ts";
import type { CallOptions } from "../options.ts";
import { note } from "../output.ts";

/** The call that the options describe. */
export async function buildCall(
  target: Target,
  reference: string,
  options: CallOptions,
): Promise<PromptCall> {
  const { question, model, maxTokens, window, input } = options;
  const prompt = await target.prompt(reference);
  const call: PromptCall = {
    prompt,
    refine: prompt.refine,
    schemaSource: prompt.file?.schemaSource,
    ...(options.schema === undefined ? {} : await otherSchema(target, prompt, options.schema)),
    variables: await variablesOf(prompt, options),
    documents: input && (await readDocuments(input)),
    question,
    model,
    maxTokens,
    budget: window === undefined ? undefined : { window },
  };
  if (options.url && call.refine)
    note("warning: a deployment gets the JSON Schema alone, without Zod's refinements.");
  const output = objectOutputOf(call);
  return output && options.groundingDrop === false
    ? { ...call, output: { ...output, groundingDrop: false } }
    : call;
}

/** A prompt version brings its own rules and cited fields. A schema file has none, so the prompt's apply. */
async function otherSchema(
  target: Target,
  prompt: Prompt,
  schema: string,
): Promise<Pick<PromptCall, "output" | "refine" | "schemaSource">> {
  if (!/^v\d+$/i.test(schema)) {
    const loaded = await loadSchemaFile(schema);
    return {
      output: { type: "object", schema: loaded.schema },
      refine: loaded.refine,
      schemaSource: loaded.source,
    };
  }
  const other = await target.prompt(`${prompt.name}@${schema}`);
  const output = objectOutputOf({ prompt: other });
  if (!output) throw badInput(`${other.ref} answers in text, so it has no schema for --schema ${schema}.`);
  // Set explicitly, because any field that the output leaves unset is inherited from the prompt.
  const defaults = { rules: [], cite: [], maxAttempts: DEFAULT_MAX_ATTEMPTS, groundingDrop: true };
  return { output: { ...defaults, ...output }, refine: other.refine, schemaSource: other.file?.schemaSource };
}

async function variablesOf(prompt: Prompt, options: CallOptions): Promise<JsonObject> {
  const fromFile = JsonObject.safeParse(options.vars === undefined ? {} : await readJson(options.vars));
  if (!fromFile.success) throw badInput(`${options.vars}: ${fromFile.error.issues[0]?.message}`);
  const typed = options.var?.map(([name, text]) => [name, readVariable(prompt, name, text)]);
  return { ...fromFile.data, ...Object.fromEntries(typed ?? []) };
}

/** Named after their files, which is how a grounding report then refers to them. */
export async function readDocuments(paths: string[]): Promise<Document[]> {
  const names = paths.map((path) => (path === "-" ? "stdin" : basename(path).slice(0, 200)));
  const distinct = new Set(names).size === names.length;
  return Promise.all(
    paths.map(async (path, index) => {
      const content = await readDocumentFile(path);
      if (content.text?.trim() === "") throw badInput(`${path === "-" ? "Standard input" : path} is empty.`);
      return { id: distinct ? names[index] : undefined, ...content };
    }),
  );
}
