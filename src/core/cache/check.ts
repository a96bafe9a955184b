import { z } from "zod";
import { estimateTokens } from "../context/tokens.ts";
import { TRUST_INSTRUCTION } from "../context/trust.ts";
import { PreambleError } from "../errors.ts";
import { CATALOG_DATE, DEFAULT_MODEL, findModel, type Model } from "../models/catalog.ts";
import { costNano, NO_USAGE, toUsd } from "../models/cost.ts";
import { type CompiledOutput, compileOutput } from "../output/compile.ts";
import type { Prompt } from "../prompts/prompt.ts";
import { positionAt } from "../prompts/text.ts";
import { Warning } from "../warning.ts";

/** Token counts are estimates. */
export const Finding = Warning.extend({
  severity: z.enum(["error", "warning"]),
  variable: z.string().optional(),
  /** Fixed text that the variable keeps out of the cache. */
  strandedTokens: z.number().optional(),
  /** What 1,000 calls pay for that text, over reading it from the cache. Null when the price is unknown. */
  costPer1000CallsUsd: z.number().nullable().optional(),
  prefixTokens: z.number().optional(),
  cacheMinimum: z.number().optional(),
});
export type Finding = z.infer<typeof Finding>;

export interface CheckOptions {
  /** The model that will run the prompt. By default the prompt's own, else the catalog's default. */
  model?: Model | string;
  agentInstructions?: string;
  /** An ISO date. */
  today: string;
}

/** What can be known to cost money or to fail before a prompt has run. Errors come first. */
export async function checkPrompt(prompt: Prompt, options: CheckOptions): Promise<Finding[]> {
  const chosen = options.model ?? prompt.definition.model ?? DEFAULT_MODEL;
  const model = typeof chosen === "string" ? findModel(chosen) : chosen;
  const { output, findings: outputFindings } = await checkOutput(prompt);
  const findings = [
    ...checkPrefix(prompt, model, tokensAhead(prompt, model, output, options.agentInstructions)),
    ...checkModel(prompt, model, options.today),
    ...outputFindings,
  ];
  return findings.sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
}

/** The tokens that every call sends ahead of the system text's first variable. */
function tokensAhead(prompt: Prompt, model: Model, output?: CompiledOutput, instructions?: string): number {
  const { definition, compiled, included } = prompt;
  const texts = [
    definition.tools && JSON.stringify(definition.tools),
    instructions,
    ...included.map((entry) => entry.system),
    definition.untrusted && TRUST_INSTRUCTION,
    output?.format && JSON.stringify(output.format),
    output?.instructions,
    compiled.examples,
    compiled.system?.head,
  ];
  return texts.reduce((total, text) => total + (text ? estimateTokens(text, model) : 0), 0);
}

function checkPrefix({ definition, compiled }: Prompt, model: Model, ahead: number): Finding[] {
  const { cacheMinimum } = model;
  const behind = estimateTokens(compiled.system?.fixedRest ?? "", model);
  const prefixTokens = ahead + behind;
  const findings: Finding[] = [];

  const varying = compiled.system?.variables.filter(({ name }) => !definition.constant?.includes(name)) ?? [];
  const [first] = varying;
  if (first) {
    // What is ahead of the variable is lost too when it is too short to be cached alone.
    const strandedTokens = ahead < cacheMinimum ? prefixTokens : behind;
    const cost = costOfMisses(strandedTokens, model);
    const { line } = positionAt(definition.system ?? "", first.offset);
    const others = varying.slice(1).map(({ name }) => `"${name}"`);
    const message = [
      `The variable "${first.name}" in the system text keeps about ${count(strandedTokens)} fixed tokens out of the cache`,
      cost === null
        ? "."
        : `, which costs $${cost.toFixed(cost < 0.1 ? 4 : 2)} for 1,000 calls on ${model.id}`,
      cost === null
        ? ""
        : prefixTokens < cacheMinimum
          ? " once the prompt is long enough to be cached."
          : ".",
      ' Move it to the template, or list it under "constant" if it never changes.',
      others.length > 0 ? ` The same goes for ${others.join(", ")}.` : "",
    ].join("");
    findings.push({
      severity: "error",
      code: "variable_in_system",
      message,
      path: "/system",
      line,
      variable: first.name,
      strandedTokens,
      costPer1000CallsUsd: cost,
    });
  }

  const cacheable = prefixTokens + estimateTokens(compiled.template?.head ?? "", model);
  if (cacheable > 0 && cacheable < cacheMinimum) {
    findings.push({
      severity: "warning",
      code: "prefix_below_minimum",
      message: `The fixed prefix is about ${count(cacheable)} tokens, and ${model.id} caches nothing under ${count(cacheMinimum)}, so every call pays for it in full. Examples and other fixed text count towards the minimum.`,
      path: compiled.system ? "/system" : "/template",
      prefixTokens: cacheable,
      cacheMinimum,
    });
  }
  return findings;
}

function costOfMisses(tokens: number, model: Model): number | null {
  const missed = costNano({ ...NO_USAGE, inputTokens: tokens }, model);
  const read = costNano({ ...NO_USAGE, cacheReadTokens: tokens }, model);
  return missed === null || read === null ? null : toUsd((missed - read) * 1000);
}

function checkModel({ definition }: Prompt, model: Model, today: string): Finding[] {
  const { id, retiresOn, maxOutput } = model;
  const findings: Finding[] = [];
  const add = (severity: Finding["severity"], code: string, path: string, message: string): void => {
    findings.push({ severity, code, path, message });
  };
  if (!model.prices) {
    add(
      "warning",
      "model_unknown",
      "/model",
      `The catalog of ${CATALOG_DATE} has no prices for "${id}", so its costs will be unknown. Check the spelling, or add it to the catalog.`,
    );
  }
  if (retiresOn && retiresOn <= today) {
    add(
      "error",
      "model_retired",
      "/model",
      `${id} was retired on ${retiresOn}. Move to a current model, such as ${DEFAULT_MODEL}.`,
    );
  } else if (retiresOn) {
    add(
      "warning",
      "model_retiring",
      "/model",
      `${id} retires on ${retiresOn}. Move to a current model, such as ${DEFAULT_MODEL}.`,
    );
  }
  if (model.prices && (definition.maxTokens ?? 0) > maxOutput) {
    add(
      "error",
      "max_tokens_too_high",
      "/maxTokens",
      `${id} writes at most ${count(maxOutput)} tokens. Lower maxTokens.`,
    );
  }
  if (definition.effort && !model.defaultEffort) {
    add(
      "warning",
      "effort_ignored",
      "/effort",
      `${id} has no effort setting, so none is sent. Remove it, or change the model.`,
    );
  }
  return findings;
}

async function checkOutput({
  definition,
  refine,
}: Prompt): Promise<{ output?: CompiledOutput; findings: Finding[] }> {
  if (definition.output?.type !== "object") return { findings: [] };
  try {
    const output = await compileOutput(definition.output, refine);
    return { output, findings: output.advice.map((advice) => ({ ...advice, severity: "warning" })) };
  } catch (error) {
    if (!(error instanceof PreambleError)) throw error;
    return {
      findings: [
        { severity: "error", code: "output_invalid", message: error.message, path: error.param ?? "/output" },
      ],
    };
  }
}

function count(value: number): string {
  return value.toLocaleString("en-US");
}
