import { TRUST_INSTRUCTION } from "../compose/trust/wrap.ts";
import type { Model } from "../models/catalog.ts";
import { costNano, NO_USAGE, toUsd } from "../models/cost.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { CompiledOutput } from "../output/compile.ts";
import { fixedMessages, type Prompt } from "../prompts/prompt.ts";
import { positionAt } from "../prompts/text.ts";
import type { Finding } from "./finding.ts";

/** The ways in which a prompt's fixed text silently misses the cache. */
export function checkPrefix(
  prompt: Prompt,
  model: Model,
  output?: CompiledOutput,
  agentInstructions?: string,
): Finding[] {
  const { definition, compiled, included } = prompt;
  const tokensOf = (...texts: (string | undefined)[]): number =>
    texts.reduce((total, text) => total + (text ? estimateTokens(text, model) : 0), 0);
  const ahead = tokensOf(
    definition.tools && JSON.stringify(definition.tools),
    agentInstructions,
    ...included.map((entry) => entry.system),
    definition.untrusted && TRUST_INSTRUCTION,
    output?.format && JSON.stringify(output.format),
    output?.instructions,
    compiled.examples,
    compiled.system?.head,
  );
  const fixed = fixedMessages(prompt);
  const later = compiled.messages?.slice(fixed.length) ?? [];
  const behind = tokensOf(compiled.system?.fixedRest, ...fixed.map(({ head }) => head));
  const stranded = tokensOf(...later.flatMap(({ head, fixedRest }) => [head, fixedRest]));
  return [
    ...variableInSystem(prompt, model, ahead, behind),
    ...variableInMessage(prompt, model, fixed.length, stranded),
    ...belowMinimum(
      prompt,
      model,
      ahead + behind + (later.length > 0 ? 0 : tokensOf(compiled.template?.head)),
    ),
  ];
}

/** `at` is the first turn that has a variable. A few words behind it are not worth a warning. */
function variableInMessage(
  { definition, compiled }: Prompt,
  model: Model,
  at: number,
  strandedTokens: number,
): Finding[] {
  const first = compiled.messages?.[at]?.variables.find(({ name }) => !definition.constant?.includes(name));
  if (!first || strandedTokens < model.cacheMinimum) return [];
  return [
    {
      severity: "warning",
      code: "variable_in_message",
      message: `The variable "${first.name}" in turn ${at + 1} keeps about ${count(strandedTokens)} fixed tokens out of the cache. Move it to the template, or put the fixed turns first.`,
      path: `/messages/${at}/text`,
      line: positionAt(definition.messages?.[at]?.text ?? "", first.offset).line,
      variable: first.name,
      strandedTokens,
      costPer1000CallsUsd: costOf1000Misses(strandedTokens, model),
    },
  ];
}

/** `ahead` and `behind` are the fixed tokens on each side of the cut at the first variable. */
function variableInSystem(
  { definition, compiled }: Prompt,
  model: Model,
  ahead: number,
  behind: number,
): Finding[] {
  const [first, ...others] =
    compiled.system?.variables.filter(({ name }) => !definition.constant?.includes(name)) ?? [];
  if (!first) return [];
  // What is ahead of the variable is lost too when it is too short to be cached alone.
  const strandedTokens = ahead < model.cacheMinimum ? ahead + behind : behind;
  const cost = costOf1000Misses(strandedTokens, model);
  const when = ahead + behind < model.cacheMinimum ? ", once the prompt is long enough to be cached" : "";
  const sentences = [
    `The variable "${first.name}" in the system text keeps about ${count(strandedTokens)} fixed tokens out of the cache.`,
    cost !== null && `That costs $${cost.toFixed(cost < 0.1 ? 4 : 2)} for 1,000 calls on ${model.id}${when}.`,
    'Move it to the template, or list it under "constant" if it never changes.',
    others.length > 0 && `The same goes for ${others.map(({ name }) => `"${name}"`).join(", ")}.`,
  ];
  return [
    {
      severity: "error",
      code: "variable_in_system",
      message: sentences.filter(Boolean).join(" "),
      path: "/system",
      line: positionAt(definition.system ?? "", first.offset).line,
      variable: first.name,
      strandedTokens,
      costPer1000CallsUsd: cost,
    },
  ];
}

function costOf1000Misses(tokens: number, model: Model): number | null {
  const missed = costNano({ ...NO_USAGE, inputTokens: tokens }, model);
  const read = costNano({ ...NO_USAGE, cacheReadTokens: tokens }, model);
  return missed === null || read === null ? null : toUsd((missed - read) * 1000);
}

function belowMinimum({ compiled }: Prompt, { id, cacheMinimum }: Model, prefixTokens: number): Finding[] {
  if (prefixTokens === 0 || prefixTokens >= cacheMinimum) return [];
  const message =
    `The fixed prefix is about ${count(prefixTokens)} tokens, and ${id} caches nothing under ${count(cacheMinimum)}, ` +
    "so every call pays for it in full. Examples and other fixed text count towards the minimum.";
  const path = compiled.system ? "/system" : compiled.messages ? "/messages" : "/template";
  return [{ severity: "warning", code: "prefix_below_minimum", message, path, prefixTokens, cacheMinimum }];
}

function count(value: number): string {
  return value.toLocaleString("en-US");
}
