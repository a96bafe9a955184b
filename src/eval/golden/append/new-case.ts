import type { RunWithText } from "../../../contract/runs.ts";
import type { Document } from "../../../core/documents/document.ts";
import type { JsonObject } from "../../../core/lib/json.ts";
import type { RunContent } from "../../../core/result/run-content.ts";

// The console makes cases too, so this file imports nothing from Node.

/** A case as a JSON golden set has it. A document is given in place, or by its path. */
export interface NewCase<Source = object> {
  id: string;
  unconfirmed: true;
  notes: string;
  variables?: JsonObject;
  question?: string;
  documents: Source[];
  /** The run's own answer, for a person to correct. */
  expected?: unknown;
}

/** Why a run cannot be a case, if it cannot. A case is one call to a stored prompt, with no history. */
export function obstacleTo(run: RunWithText, { turn }: RunContent): string | undefined {
  if (run.messagesApi) return "it brought its own messages, through /v1/messages";
  if (!turn) return undefined;
  if (turn.earlierTurns > 0) return "it rests on earlier turns of a chat";
  return turn.images.length > 0 ? "it has images" : undefined;
}

export function caseFromRun(run: RunWithText, { call, answer, error }: RunContent): NewCase<Document> {
  const scores = Object.entries(run.scores).map(([name, value]) =>
    [`Score ${name}: ${value}.`, Object.hasOwn(run.scoreComments, name) ? run.scoreComments[name] : []]
      .flat()
      .join(" "),
  );
  const tools = (answer.toolCalls ?? []).map(({ name }) => `It called the tool ${name}.`);
  const ownOutput = call.output ? "The call brought its own schema." : [];
  const notes = [
    `From ${run.promptRef ?? "no prompt"} on ${run.startedAt.slice(0, 10)}.`,
    scores,
    tools,
    ownOutput,
    error ?? [],
  ];
  return {
    id: run.id,
    unconfirmed: true,
    notes: notes.flat().join(" "),
    variables: Object.keys(call.variables ?? {}).length > 0 ? call.variables : undefined,
    question: call.question,
    documents: call.documents ?? [],
    expected: error === null ? (answer.object ?? (answer.text || undefined)) : undefined,
  };
}
