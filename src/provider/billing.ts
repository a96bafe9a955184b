import type { BetaUsage } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { addUsage, type BilledPass, type Billing, NO_USAGE, type Usage } from "../core/models/cost.ts";

/** A message's usage, or as much of it as a stream has reported. */
export type ReportedUsage = Partial<{ [Field in keyof BetaUsage]: BetaUsage[Field] | null }>;

export interface Reported {
  stop_reason: string | null;
  stop_details?: { category?: string | null } | null;
  content: { type: string; trigger?: { category: string | null } }[];
  usage: ReportedUsage;
}

/** A refusal ahead of any output is charged only in these categories. The provider can change the list. */
const CHARGED_REFUSALS = new Set(["bio", "frontier_llm", "reasoning_extraction"]);

const isFree = (category: string | null | undefined): boolean => !CHARGED_REFUSALS.has(category ?? "");

function toUsage(reported: ReportedUsage): Usage {
  // A stream splits its writes by lifetime only once, and a server tool can add 5-minute writes after that.
  const cacheWrite1hTokens = reported.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const minutes = reported.cache_creation?.ephemeral_5m_input_tokens ?? 0;
  const written = reported.cache_creation_input_tokens ?? minutes + cacheWrite1hTokens;
  const usage = {
    inputTokens: reported.input_tokens ?? 0,
    cacheReadTokens: reported.cache_read_input_tokens ?? 0,
    cacheWrite5mTokens: Math.max(minutes, written - cacheWrite1hTokens),
    cacheWrite1hTokens,
    outputTokens: reported.output_tokens ?? 0,
  };
  assertCounts(Object.values(usage));
  return usage;
}

/** A count that is not a whole number would spoil every total that it is added to. */
function assertCounts(counts: number[]): void {
  if (!counts.every((count) => Number.isSafeInteger(count) && count >= 0))
    throw new Error("The provider reported usage that is not a count of tokens.");
}

/** All the tokens of a message, and what else decides its price. `opening` is the first usage of its stream. */
export function readUsage(message: Reported, opening?: ReportedUsage): { usage: Usage; billing: Billing } {
  const { inference_geo, speed, server_tool_use } = message.usage;
  const iterations = message.usage.iterations ?? [];
  const passes = passesOf(message);
  assertCounts([server_tool_use?.web_search_requests ?? 0]);
  const firstPass = iterations.find(({ type }) => type === "message") ?? (server_tool_use && opening);
  const billing: Billing = {
    passes,
    region: inference_geo ?? undefined,
    fast: speed === "fast",
    webSearches: server_tool_use?.web_search_requests,
    answeredBy: iterations.findLast((pass) => pass.type === "fallback_message")?.model,
    promptUsage: firstPass ? toUsage(firstPass) : undefined,
  };
  return { usage: passes.map((pass) => pass.usage).reduce(addUsage, NO_USAGE), billing };
}

/** Top-level usage leaves out compaction, advisors and models that declined. `iterations` has them all. */
function passesOf({ usage, content, stop_reason, stop_details }: Reported): BilledPass[] {
  const iterations = usage.iterations ?? [];
  const handovers = content.filter(({ type }) => type === "fallback");
  const hasFallenBack = iterations.some(({ type }) => type === "fallback_message");
  let declined = 0;
  const passes = iterations.map((pass): BilledPass => {
    const isDecline = hasFallenBack && pass.type === "message" && pass.output_tokens === 0;
    return {
      usage: toUsage(pass),
      model:
        "model" in pass && (hasFallenBack || pass.type !== "message") ? (pass.model ?? undefined) : undefined,
      free: isDecline && isFree(handovers[declined++]?.trigger?.category),
    };
  });
  if (!iterations.some(({ type }) => type === "message" || type === "fallback_message"))
    passes.push({ usage: toUsage(usage) });

  const last = passes.at(-1);
  const refusedAtOnce = stop_reason === "refusal" && content.length === handovers.length;
  if (last && refusedAtOnce) last.free = isFree(stop_details?.category);
  return passes;
}
