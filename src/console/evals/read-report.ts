import { z } from "zod";
import { plainMessage } from "../../core/lib/plain-message.ts";
import type { Layer, Report } from "../../eval/report.ts";
import { inputError, parseJsonField, readText } from "../input.ts";

export interface OpenReport {
  fileName: string;
  report: Report;
  /** What it means that a layer lost a value. */
  layers: Record<Layer, string>;
  simulatedNotice: string;
}

export async function readReport(file: File): Promise<OpenReport> {
  // Zod would otherwise try `new Function` as the schemas are built, which the page's policy forbids.
  z.config({ jitless: true });
  const { Report, LAYERS, SIMULATED_NOTICE } = await import("../../eval/report.ts");
  const { data, error } = Report.safeParse(parseJsonField(file.name, await readText(file)));
  if (data) return { fileName: file.name, report: data, layers: LAYERS, simulatedNotice: SIMULATED_NOTICE };
  const [issue] = error.issues;
  throw inputError(
    `${file.name} is not an eval report (${issue?.path.join(".") || "the file"}: ${issue && plainMessage(issue)}). Make one with preamble eval --out report.json.`,
  );
}
