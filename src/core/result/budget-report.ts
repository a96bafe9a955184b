import { z } from "zod";

const SectionReport = z.object({
  name: z.string(),
  status: z.enum(["kept", "trimmed", "dropped"]),
  originalTokens: z.number(),
  tokens: z.number(),
  /** For a text that was trimmed: the model saw `text.slice(0, keptLength)`. */
  keptLength: z.number().optional(),
});
export type SectionReport = z.infer<typeof SectionReport>;

export const BudgetReport = z.object({
  limit: z.number(),
  used: z.number(),
  /** Room that a trim left free on purpose, for the repairs of an object. It is not in `used`. */
  reserved: z.number().optional(),
  summary: z.string(),
  /** One for each section, in the same order. */
  lines: z.array(z.string()),
  sections: z.array(SectionReport),
});
export type BudgetReport = z.infer<typeof BudgetReport>;

function lineOf({ name, status, originalTokens, tokens }: SectionReport): string {
  if (status === "kept") return `${name}: kept in full (${tokens} tok)`;
  return `${name}: ${originalTokens} -> ${tokens} tok (${originalTokens - tokens} dropped)`;
}

export function reportOf(limit: number, sections: SectionReport[], reserved = 0): BudgetReport {
  const used = sections.reduce((sum, section) => sum + section.tokens, 0);
  const dropped = sections.reduce((sum, section) => sum + section.originalTokens, 0) - used;
  const whole = sections.every((section) => section.status === "kept");
  const outcome = whole ? "no trimming" : `trimming applied (${dropped} tok dropped)`;
  const summary = `${used}/${limit} tokens used, ${outcome}`;
  const report = { limit, used, summary, lines: sections.map(lineOf), sections };
  return reserved > 0
    ? { ...report, reserved, summary: `${summary}, ${reserved} reserved for repairs` }
    : report;
}
