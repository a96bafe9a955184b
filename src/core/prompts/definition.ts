import { z } from "zod";
import { canonical, JsonObject } from "../lib/json.ts";
import { Effort, FallbackModels } from "../models/catalog.ts";
import { Output } from "../output/spec.ts";
import type { Source } from "./text.ts";

export const Tool = z.strictObject({
  name: z.string().regex(/^[A-Za-z0-9_-]{1,64}$/, "Use 1 to 64 letters, digits, underscores or hyphens."),
  description: z.string().optional(),
  inputSchema: JsonObject.refine(
    (schema) => schema.type === "object",
    'The provider takes only a schema whose "type" is "object".',
  ),
});
export type Tool = z.infer<typeof Tool>;

/** An input and the answer wanted for it. Neither is read as a template. */
export const Example = z.strictObject({
  input: z.string().min(1),
  output: z.union([z.string().min(1), JsonObject, z.array(z.unknown())], {
    error: "Expected text, a JSON object or a list. Put a number or a boolean in quotes.",
  }),
});
export type Example = z.infer<typeof Example>;

/** A turn between the system text and the template. Its text is a template too. */
export const PromptMessage = z.strictObject({
  role: z.enum(["user", "assistant"], {
    error: 'Expected "user" or "assistant". System text goes in "system".',
  }),
  text: z.string(),
});
export type PromptMessage = z.infer<typeof PromptMessage>;

export const Syntax = z.enum(["simple", "jinja"]);
export type Syntax = z.infer<typeof Syntax>;

const variableNames = z.array(z.string().min(1)).max(1000);

/** All that one version of a prompt says. `compilePrompt` checks how the fields fit together. */
export const PromptDefinition = z.strictObject({
  template: z.string().optional(),
  system: z.string().optional(),
  messages: z.array(PromptMessage).max(200).optional(),
  syntax: Syntax.optional(),
  untrusted: variableNames.optional(),
  /** Variables that have the same value on every call, and so do not break the cache. */
  constant: variableNames.optional(),
  includes: z.array(z.string().min(1)).max(20).optional(),
  examples: z.array(Example).max(200).optional(),
  tools: z.array(Tool).max(128).optional(),
  output: Output.optional(),
  model: z.string().trim().min(1).max(200).optional(),
  fallbackModels: FallbackModels.optional(),
  maxTokens: z.int().positive().optional(),
  effort: Effort.optional(),
});
export type PromptDefinition = z.infer<typeof PromptDefinition>;

/** Lengths are in UTF-16 units. */
export const PromptLimits = z.object({
  nameLength: z.int().positive(),
  templateLength: z.int().positive(),
  systemLength: z.int().positive(),
  variables: z.int().nonnegative(),
});
export type PromptLimits = z.infer<typeof PromptLimits>;

export const DEFAULT_PROMPT_LIMITS: PromptLimits = {
  nameLength: 80,
  templateLength: 10_240,
  systemLength: 400_000,
  variables: 10,
};

/** One spelling for definitions that mean the same: text trimmed, sets sorted, defaults left out. */
export function normalizeDefinition(definition: PromptDefinition): PromptDefinition {
  return canonical({
    ...definition,
    template: definition.template?.trim(),
    system: definition.system?.trim() || undefined,
    messages: unlessEmpty(definition.messages?.map(({ role, text }) => ({ role, text: text.trim() }))),
    syntax: unless("simple", definition.syntax),
    untrusted: unlessEmpty([...new Set(definition.untrusted)].sort()),
    constant: unlessEmpty([...new Set(definition.constant)].sort()),
    includes: unlessEmpty([...new Set(definition.includes)]),
    fallbackModels: unlessEmpty([...new Set(definition.fallbackModels)]),
    examples: unlessEmpty(definition.examples),
    tools: unlessEmpty(definition.tools?.toSorted((a, b) => (a.name < b.name ? -1 : 1))),
    output: normalizeOutput(definition.output),
  });
}

/** The texts that are read as templates, in the order in which they are sent. */
export function sourcesOf({ system, messages = [], template, ...definition }: PromptDefinition): Source[] {
  const untrusted = new Set(definition.untrusted);
  const texts: [Source["field"], string | undefined][] = [
    ["system", system],
    ...messages.map(({ text }, index): [Source["field"], string] => [`messages/${index}/text`, text]),
    ["template", template],
  ];
  return texts.flatMap(([field, text]) => (text === undefined ? [] : { field, text, untrusted }));
}

function normalizeOutput(output: Output | undefined): Output | undefined {
  if (output?.type !== "object") return output?.cite ? output : undefined;
  return {
    ...output,
    rules: unlessEmpty(output.rules),
    cite: unlessEmpty(output.cite),
    maxAttempts: unless(3, output.maxAttempts),
    groundingDrop: unless(true, output.groundingDrop),
  };
}

function unless<T>(byDefault: T, value: T | undefined): T | undefined {
  return value === byDefault ? undefined : value;
}

function unlessEmpty<T extends object>(collection: T | undefined): T | undefined {
  return collection && Object.keys(collection).length > 0 ? collection : undefined;
}
