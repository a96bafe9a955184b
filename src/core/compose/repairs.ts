import type { Model } from "../models/catalog.ts";
import type { FollowUp } from "../output/repair.ts";
import { DEFAULT_MAX_ATTEMPTS } from "../output/spec.ts";
import { type Block, messageBlock, tokensOf } from "../request/block.ts";
import { measure } from "../request/measure.ts";
import { reportOf } from "../result/budget-report.ts";
import type { Draft } from "./draft.ts";
import type { Fitted } from "./fit.ts";

/** A rejected answer with a dozen quotes, and the list of its faults. */
const TOKENS_A_REPAIR = 1500;

export function repairBlocks(followUp: FollowUp[], model: Model): Promise<Block[]> {
  const blocks = followUp.map(async ({ role, text }) =>
    messageBlock("repair", { type: "text", text }, { ...(await measure(text, model)), place: role }),
  );
  return Promise.all(blocks);
}

/** The tokens to keep free for repairs still to come. Each one so far is two blocks: an answer and its faults. */
export function repairReserve({ output }: Draft, repairs: Block[]): number {
  if (!output) return 0;
  return TOKENS_A_REPAIR * ((output.spec.maxAttempts ?? DEFAULT_MAX_ATTEMPTS) - 1 - repairs.length / 2);
}

/** The earlier request with all the repairs at its end, so that its cache entries hold. Undefined if it is too long. */
export function withRepairs(earlier: Fitted, repairs: Block[], scale = 1): Fitted | undefined {
  const tokens = Math.ceil(tokensOf(repairs) * scale);
  const sections = earlier.report.sections.filter(({ name }) => name !== "repair");
  if (tokens > 0) sections.push({ name: "repair", status: "kept", originalTokens: tokens, tokens });
  const report = reportOf(earlier.report.limit, sections);
  if (report.used > report.limit) return undefined;
  const blocks = [...earlier.blocks.filter(({ kind }) => kind !== "repair"), ...repairs];
  return { ...earlier, blocks, report };
}
