import type { Quotable } from "../documents/document.ts";
import { PreambleError } from "../errors.ts";
import type { GroundingReport } from "../grounding/report.ts";
import type { Warning } from "../result/warning.ts";
import type { CompiledOutput } from "./compile.ts";
import { describeProblem } from "./problem.ts";
import type { Answer } from "./repair.ts";
import { restore } from "./schema/restore.ts";

export interface Verified {
  value: unknown;
  grounding?: GroundingReport;
  warnings: Warning[];
}

/** Checks an accepted answer's citations, and that dropping the unproven fields leaves a valid value. */
export async function verifyAnswer(
  output: CompiledOutput,
  answer: Answer,
  documents: Quotable[],
): Promise<Verified> {
  const { cite = [], groundingDrop: drop, schema } = output.spec;
  if (Object.keys(cite).length === 0) return { value: answer.value, warnings: [] };
  const { verifyCitations } = await import("../grounding/verify.ts");
  const verified = verifyCitations({
    value: answer.value,
    citations: answer.citations,
    documents,
    cite,
    drop,
    schema,
  });
  const grounding = verified.report;
  if (grounding.dropped.length === 0) return { value: verified.value, grounding, warnings: [] };

  const value = validAfterDrop(output, verified.value, { grounding, history: answer.history });
  const warnings = (await output.checkRules(value)).map((problem) => ({
    code: "grounding_broke_rule",
    message: `With ${listOf(grounding.dropped)} dropped, the value breaks a rule. ${describeProblem(problem)}`,
  }));
  return { value, grounding, warnings };
}

/** A field that allows null may still be barred from it by a condition. An optional one can then be left out. */
function validAfterDrop(
  { schema, validate }: CompiledOutput,
  value: unknown,
  evidence: { grounding: GroundingReport; history: Answer["history"] },
): unknown {
  const errors = validate(value);
  if (errors.length === 0) return value;
  const shorter = restore(value, schema, "all");
  if (validate(shorter).length === 0) return shorter;
  throw new PreambleError(
    "output_invalid",
    `No quote supports ${listOf(evidence.grounding.dropped)}, and the schema does not allow null there in this answer. ${errors.slice(0, 3).map(describeProblem).join("; ")} Set groundingDrop to false to get the value with its report.`,
    { details: { ...evidence, errors } },
  );
}

function listOf(paths: string[]): string {
  return paths.length > 5 ? `${paths.slice(0, 5).join(", ")} and ${paths.length - 5} more` : paths.join(", ");
}
