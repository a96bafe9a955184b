import { invalidField, PreambleError } from "../errors.ts";
import type { Model } from "../models/catalog.ts";
import { type BudgetReport, reportOf, type SectionReport } from "./budget-report.ts";
import { canShrink, leastRoom, type Part, type Section, shrunkPart, wholePart } from "./budget-section.ts";
import { shareRoom } from "./budget-share.ts";

export { BudgetReport } from "./budget-report.ts";
export type { Part, Section } from "./budget-section.ts";

export interface BudgetOptions {
  window: number;
  outputReserve: number;
  /** In tokens. 5% of the window by default. */
  safetyMargin?: number;
  model?: string | Model;
  /** Real ÷ estimated tokens, once the provider has given a count. The report is then in real tokens. */
  scale?: number;
}

const DEFAULT_PRIORITY = 10;

/** A section on its way through the budget. `part` starts as `whole`. */
interface Slot {
  section: Section;
  whole: Part;
  part: Part;
}

const tokensIn = (slots: Slot[]): number => slots.reduce((sum, slot) => sum + slot.part.tokens, 0);

function statusOf({ whole, part }: Slot): SectionReport["status"] {
  if (part === whole) return "kept";
  return part.tokens > 0 ? "trimmed" : "dropped";
}

function byPriority(slots: Slot[]): Slot[][] {
  const tiers = new Map<number, Slot[]>();
  for (const slot of slots) {
    const { priority = DEFAULT_PRIORITY } = slot.section;
    const tier = tiers.get(priority) ?? [];
    tier.push(slot);
    tiers.set(priority, tier);
  }
  return [...tiers].sort(([a], [b]) => a - b).map(([, tier]) => tier);
}

/** Fits sections into a model's window and reports every decision. */
export class ContextBudget {
  /** Window − output reserve − safety margin. */
  readonly limit: number;
  readonly #terms: { window: number; outputReserve: number; safetyMargin: number };
  readonly #model: string | Model | undefined;
  readonly #scale: number;

  constructor({
    window,
    outputReserve,
    safetyMargin = Math.ceil(window / 20),
    model,
    scale = 1,
  }: BudgetOptions) {
    this.#terms = { window, outputReserve, safetyMargin };
    for (const [name, tokens] of Object.entries(this.#terms)) {
      if (Number.isSafeInteger(tokens) && tokens >= 0) continue;
      throw invalidField(`/${name}`, `Expected a whole number of tokens, 0 or more, but got ${tokens}.`);
    }
    if (!(scale > 0 && scale < Infinity))
      throw invalidField("/scale", `Expected a ratio above 0, but got ${scale}.`);
    this.limit = window - outputReserve - safetyMargin;
    this.#model = model;
    this.#scale = scale;
  }

  /** Returns one part for each section, in the caller's order. Priority decides only who gets room. */
  place(sections: readonly Section[]): { parts: Part[]; report: BudgetReport } {
    const slots = sections.map((section): Slot => {
      const whole = wholePart(section, this.#model);
      return { section, whole, part: whole };
    });
    const fixed = slots.filter((slot) => !canShrink(slot.section));
    let room = Math.floor(this.limit / this.#scale) - tokensIn(fixed);
    if (room < 0) throw this.#exceeded(fixed);

    for (const tier of byPriority(slots.filter((slot) => canShrink(slot.section)))) {
      if (tokensIn(tier) > room) this.#shrink(tier, room);
      // What a trim leaves over by stopping at a sentence is not for sections that matter less.
      room = tier.some((slot) => statusOf(slot) === "trimmed") ? 0 : room - tokensIn(tier);
    }
    const report = reportOf(
      this.limit,
      slots.map((slot) => this.#describe(slot)),
    );
    return { parts: slots.map((slot) => slot.part), report };
  }

  #shrink(tier: Slot[], room: number): void {
    const claims = tier.map(({ section, whole }) => ({
      wanted: whole.tokens,
      least: leastRoom(section, this.#model),
    }));
    const shares = shareRoom(claims, room);
    let unused = 0;
    for (const [index, slot] of tier.entries()) {
      const share = shares[index] ?? 0;
      const offered = share > 0 ? share + unused : 0;
      if (slot.whole.tokens > offered) slot.part = shrunkPart(slot.section, offered, this.#model);
      unused += share - slot.part.tokens;
    }
  }

  #describe(slot: Slot): SectionReport {
    return {
      name: slot.section.name,
      status: statusOf(slot),
      originalTokens: Math.floor(slot.whole.tokens * this.#scale),
      tokens: Math.floor(slot.part.tokens * this.#scale),
    };
  }

  #exceeded(fixed: Slot[]): PreambleError {
    const { window, outputReserve, safetyMargin } = this.#terms;
    const required = Math.ceil(tokensIn(fixed) * this.#scale);
    const sections = fixed.map((slot) => this.#describe(slot)).map(({ name, tokens }) => ({ name, tokens }));
    const [largest] = sections.toSorted((a, b) => b.tokens - a.tokens);
    const advice =
      largest && this.limit > 0
        ? `The largest part is "${largest.name}" (${largest.tokens}). Shorten it, let it be trimmed, or reserve less for output.`
        : "Reserve less for output (maxTokens), or use a larger window.";
    return new PreambleError(
      "budget_exceeded",
      `What cannot be trimmed needs ${required} tokens, but the limit is ${this.limit}: a window of ${window}, ` +
        `less ${outputReserve} for output and a safety margin of ${safetyMargin}. ${advice}`,
      { details: { required, limit: this.limit, ...this.#terms, sections } },
    );
  }
}
