import type { Warning } from "../warning.ts";
import type { CompiledOutput } from "./compile.ts";
import type { GroundingReport } from "./grounding/report.ts";
import type { Answer } from "./repair.ts";

export interface Verified {
  value: unknown;
  grounding?: GroundingReport;
  warnings: Warning[];
}

export async function verifyAnswer(
  output: CompiledOutput,
  { value, citations }: Pick<Answer, "value" | "citations">,
  documents: { id: string; text: string }[],
): Promise<Verified> {
  const { cite, groundingDrop: drop, schema } = output.spec;
  if (!cite) return { value, warnings: [] };
  const { verifyCitations } = await import("./grounding/verify.ts");
  const verified = verifyCitations({ value, citations, documents, cite, drop, schema });
  return { value: verified.value, grounding: verified.report, warnings: [] };
}
