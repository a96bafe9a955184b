import { z } from "zod";
import { PreambleError } from "../errors.ts";
import type { Model } from "../models/catalog.ts";
import { estimateTokens } from "./tokens.ts";
import { truncateToTokens } from "./truncate.ts";
import { untrustedDocument } from "./trust.ts";

export const BudgetReport = z.object({
  limit: z.number(),
  used: z.number(),
  summary: z.string(),
  lines: z.array(z.string()),
  sections: z.array(
    z.object({
      name: z.string(),
      status: z.enum(["kept", "trimmed", "dropped"]),
      originalTokens: z.number(),
      tokens: z.number(),
    }),
  ),
});
export type BudgetReport = z.infer<typeof BudgetReport>;

export interface TextSection {
  name: string;
  text: string;
  /** Lower wins. 10 by default. */
  priority?: number;
  /** True by default. */
  trimmable?: boolean;
  minTokens?: number;
  untrusted?: { id: string };
}
export type Section = TextSection | { name: string; tokens: number };

export interface Part {
  name: string;
  text: string;
  kept: string;
  tokens: number;
}

export interface BudgetOptions {
  window: number;
  outputReserve: number;
  safetyMargin?: number;
  model?: string | Model;
  scale?: number;
}

export class ContextBudget {
  readonly limit: number;
  readonly #model: string | Model | undefined;

  constructor({ window, outputReserve, safetyMargin = Math.ceil(window / 20), model }: BudgetOptions) {
    this.limit = window - outputReserve - safetyMargin;
    this.#model = model;
  }

  place(sections: readonly Section[]): { parts: Part[]; report: BudgetReport } {
    const part = (section: Section, kept: string): Part => {
      if ("tokens" in section) return { name: section.name, text: "", kept: "", tokens: section.tokens };
      const text = section.untrusted ? untrustedDocument(kept, section.untrusted) : kept;
      return { name: section.name, text, kept, tokens: estimateTokens(text, this.#model) };
    };
    const whole = sections.map((section) => ({
      section,
      ...part(section, "text" in section ? section.text : ""),
    }));
    let room = this.limit;
    for (const { section, tokens } of whole)
      if ("tokens" in section || section.trimmable === false) room -= tokens;
    if (room < 0) throw new PreambleError("budget_exceeded", "What cannot be trimmed does not fit.");
    const parts = whole.map(({ section, ...full }) => {
      if ("tokens" in section || section.trimmable === false) return full;
      const placed =
        full.tokens <= room ? full : part(section, truncateToTokens(section.text, room - 30, this.#model));
      if (placed.tokens > room) return { name: section.name, text: "", kept: "", tokens: 0 };
      room -= placed.tokens;
      return placed;
    });
    const rows = parts.map(({ name, tokens }, index) => {
      const originalTokens = whole[index]?.tokens ?? 0;
      const status = tokens === originalTokens ? "kept" : tokens ? "trimmed" : "dropped";
      return { name, status, originalTokens, tokens } as const;
    });
    const used = this.limit - room;
    const lines = rows.map((row) => `${row.name}: ${row.originalTokens} -> ${row.tokens} tok`);
    return {
      parts,
      report: {
        limit: this.limit,
        used,
        summary: `${used}/${this.limit} tokens used`,
        lines,
        sections: rows,
      },
    };
  }
}
