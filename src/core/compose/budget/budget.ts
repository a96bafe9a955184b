import { invalidField, PreambleError } from "../../errors.ts";
import type { Model } from "../../models/catalog.ts";
import { type BudgetReport, reportOf, type SectionReport } from "../../result/budget-report.ts";
import { type Measured, measureSection, type Part, type Section } from "./section.ts";
import { shareRoom } from "./share.ts";

export { BudgetReport } from "../../result/budget-report.ts";
export type { Part, Section } from "./section.ts";

export interface BudgetOptions {
  window: number;
  outputReserve: number;
  /** In tokens. 5% of the window by default. */
  safetyMargin?: number;
  model?: string | Model;
  /** Real ÷ estimated tokens, once the provider has given a count. The report is then in real tokens. */
  scale?: number;
  /** Room to leave free if something has to be trimmed anyway. Less is left where it would cost too much. */
  repairReserve?: number;
}

const DEFAULT_PRIORITY = 10;
/** The most that a reserve takes from what the trimmed sections would keep. */
const RESERVE_SHARE = 0.1;

/** A section on its way through the budget. */
interface Slot {
  section: Section;
  measured: Measured;
  /** Set once the section has been trimmed or dropped. */
  shrunk?: Part;
}

const tokensOf = ({ measured, shrunk }: Slot): number => (shrunk ?? measured).tokens;
const tokensIn = (slots: Slot[]): number => slots.reduce((sum, slot) => sum + tokensOf(slot), 0);

function statusOf({ shrunk }: Slot): SectionReport["status"] {
  if (!shrunk) return "kept";
  return shrunk.tokens > 0 ? "trimmed" : "dropped";
}

/** Shares `room` among sections of one priority. What one leaves of its share goes to the next. */
function shrink(tier: Slot[], room: number): void {
  const demands = tier.map(({ measured }) => ({ wanted: measured.tokens, least: measured.least() }));
  const shares = shareRoom(demands, room);
  let unused = 0;
  for (const [index, slot] of tier.entries()) {
    const share = shares[index] ?? 0;
    const offered = share > 0 ? share + unused : 0;
    if (slot.measured.tokens > offered) slot.shrunk = slot.measured.within(offered);
    unused += share - tokensOf(slot);
  }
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

/** Gives `room` to the trimmable sections, by priority. */
function allot(slots: Slot[], room: number): void {
  let left = room;
  for (const slot of slots) slot.shrunk = undefined;
  for (const tier of byPriority(slots)) {
    if (tokensIn(tier) > left) shrink(tier, left);
    // What a trim leaves over by stopping at a sentence is not for sections that matter less.
    left = tier.some((slot) => statusOf(slot) === "trimmed") ? 0 : left - tokensIn(tier);
  }
}

/** Cuts the trimmed sections further, but never trims or drops another. Returns the room that this frees. */
function setAside(slots: Slot[], room: number, wanted: number): number {
  const statuses = slots.map(statusOf);
  const trimmed = slots.filter((_, index) => statuses[index] === "trimmed");
  const most = Math.floor(Math.min(wanted, tokensIn(trimmed) * RESERVE_SHARE));
  if (most === 0) return 0;
  allot(slots, room - most);
  if (slots.every((slot, index) => statusOf(slot) === statuses[index])) return most;
  allot(slots, room);
  return 0;
}

/** Fits sections into a model's window and reports every decision. */
export class ContextBudget {
  /** Window − output reserve − safety margin. */
  readonly limit: number;
  readonly #terms: { window: number; outputReserve: number; safetyMargin: number };
  readonly #model: string | Model | undefined;
  readonly #scale: number;
  readonly #repairReserve: number;

  constructor({
    window,
    outputReserve,
    safetyMargin = Math.ceil(window / 20),
    model,
    scale = 1,
    repairReserve = 0,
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
    this.#repairReserve = repairReserve;
  }

  /** Returns one part for each section, in the caller's order. Priority decides only who gets room. */
  place(sections: readonly Section[]): { parts: Part[]; report: BudgetReport } {
    const capacity = Math.floor(this.limit / this.#scale);
    const slots = sections.map(
      (section): Slot => ({ section, measured: measureSection(section, capacity, this.#model) }),
    );
    const fixed = slots.filter((slot) => !slot.measured.trimmable);
    const room = capacity - tokensIn(fixed);
    if (room < 0) throw this.#exceeded(fixed);

    const trimmable = slots.filter((slot) => slot.measured.trimmable);
    allot(trimmable, room);
    const reserved = setAside(trimmable, room, this.#repairReserve / this.#scale);
    const decisions = slots.map((slot) => this.#describe(slot));
    return {
      parts: slots.map(({ shrunk, measured }) => shrunk ?? measured.whole()),
      report: reportOf(this.limit, decisions, Math.floor(reserved * this.#scale)),
    };
  }

  #describe(slot: Slot): SectionReport {
    return {
      name: slot.section.name,
      status: statusOf(slot),
      originalTokens: Math.floor(slot.measured.tokens * this.#scale),
      tokens: Math.floor(tokensOf(slot) * this.#scale),
      ...(slot.shrunk?.kept && { keptLength: slot.shrunk.kept.length }),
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
