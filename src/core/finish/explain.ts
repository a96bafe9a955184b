import type { ErrorCode, PreambleError } from "../errors.ts";
import { formatPath, parsePath } from "../grounding/path.ts";
import type { GroundingReport } from "../grounding/report.ts";
import type { CompiledOutput } from "../output/compile.ts";
import type { RepairAttempt } from "../output/report.ts";
import type { RunRecord } from "../result/run-record.ts";

// Why a run went as it did. Every account stores this, so it must hold no words of the user's or the model's.

const MAX_PER_ATTEMPT = 5;
const MAX_DROPPED = 20;
const MAX_LENGTH = 200;

export type Failure = Pick<PreambleError, "code" | "message"> & Partial<Pick<PreambleError, "details">>;

/** In place of the messages that repeat a part of the answer. */
const PLAIN_REASONS: Partial<Record<string, string>> = {
  output_invalid: "No answer passed the schema, the rules and the citations.",
  output_unchecked: "The answer may be right, but it is past a limit of Preamble's checks.",
  output_refused: "The model declined to answer.",
} satisfies Partial<Record<ErrorCode, string>>;

/** Other messages, the provider's too, put what they repeat of a request in quotes. */
const QUOTED = /".*"|".*|(?<!\w)'.*'/gs;

export function explainFailure(
  failure: Failure | undefined,
  latestRequestId: string | undefined,
): Pick<RunRecord, "errorMessage" | "providerRequestId"> {
  const refusedId = failure?.details?.providerRequestId;
  return {
    errorMessage: failure && (PLAIN_REASONS[failure.code] ?? failure.message.replace(QUOTED, '"…"')),
    providerRequestId: typeof refusedId === "string" ? refusedId : latestRequestId,
  };
}

export function explainAnswer(
  output: CompiledOutput | undefined,
  history: RepairAttempt[] = [],
  grounding?: GroundingReport,
): Pick<RunRecord, "repairs" | "dropped"> {
  if (!output || (history.length === 0 && !grounding?.dropped.length)) return {};
  const names = new Set(output.fields.flatMap(parsePath));
  // A key that the schema does not name is the model's own word.
  const schemaPath = (path: string): string =>
    clip(
      formatPath(parsePath(path).map((step) => (typeof step !== "string" || names.has(step) ? step : "*"))),
    );
  const repairs = history.flatMap(({ attempt, errors }) =>
    errors.slice(0, MAX_PER_ATTEMPT).map(({ path, message }) => {
      const rule = output.spec.rules?.find((each) => message.startsWith(each.message));
      return { attempt, path: schemaPath(path), rule: rule && clip(rule.rule) };
    }),
  );
  const droppedPaths = new Set(grounding?.dropped);
  const dropped = (grounding?.fields ?? [])
    .filter(({ path }) => droppedPaths.has(path))
    .slice(0, MAX_DROPPED)
    .map(({ path, status }) => ({ path: schemaPath(path), status }));
  return {
    repairs: repairs.length > 0 ? repairs : undefined,
    dropped: dropped.length > 0 ? dropped : undefined,
  };
}

function clip(text: string): string {
  return text.slice(0, MAX_LENGTH).toWellFormed();
}
