import type { Model } from "../models/catalog.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";

/** An assumed pace, meant to be above any current model's. */
const TOKENS_A_SECOND = 250;
/** A longer gap in the text may hold thinking or a tool call. The provider may also write this long after a hang-up. */
const PAUSE_MS = 1000;
/** Above the token estimate's usual error. */
export const ESTIMATE_MARGIN = 1.2;

/**
 * Follows an answer, to estimate its output if it is cut off: the provider counts output only at the end. Text is
 * estimated from itself. Thinking streams no text, so every silence is taken for thinking.
 */
export class OutputEstimate {
  #text = "";
  #silentMs = 0;
  #heardAt: number;

  constructor(sentAt: number) {
    this.#heardAt = sentAt;
  }

  add(delta: string, now: number): void {
    const gap = now - this.#heardAt;
    if (!this.#text || gap > PAUSE_MS) this.#silentMs += gap;
    this.#text += delta;
    this.#heardAt = now;
  }

  tokens(model: Model, maxTokens: number, now: number): number {
    const silentMs = this.#silentMs + (now - this.#heardAt) + PAUSE_MS;
    const tokens = estimateTokens(this.#text, model) * ESTIMATE_MARGIN + (silentMs / 1000) * TOKENS_A_SECOND;
    return Math.min(maxTokens, Math.ceil(tokens));
  }
}
