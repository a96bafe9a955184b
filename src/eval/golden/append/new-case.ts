import { createHash } from "node:crypto";
import { parse } from "node:path";
import type { RunWithText } from "../../../contract/runs.ts";
import { type Document, WORD_TYPE } from "../../../core/documents/document.ts";
import type { JsonObject } from "../../../core/lib/json.ts";
import type { RunContent } from "../../../core/result/run-content.ts";

/** A case as a JSON golden set has it. */
export interface NewCase {
  id: string;
  unconfirmed: true;
  notes: string;
  variables?: JsonObject;
  question?: string;
  documents: object[];
  /** The run's own answer, for a person to correct. */
  expected?: unknown;
}

/** The bytes of documents, by their paths from the golden set's folder. */
export type DocumentFiles = Map<string, Buffer>;

/** Why a run cannot be a case, if it cannot. A case is one call to a stored prompt, with no history. */
export function obstacleTo(run: RunWithText, { turn }: RunContent): string | undefined {
  if (run.messagesApi) return "it brought its own messages, through /v1/messages";
  if (!turn) return undefined;
  if (turn.earlierTurns > 0) return "it rests on earlier turns of a chat";
  return turn.images.length > 0 ? "it has images" : undefined;
}

export function caseFromRun(
  run: RunWithText,
  { call, answer, error }: RunContent,
  goldenSet: string,
): { newCase: NewCase; files: DocumentFiles } {
  const files: DocumentFiles = new Map();
  const documents = (call.documents ?? []).map((document) => inFile(document, goldenSet, files));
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
  const newCase: NewCase = {
    id: run.id,
    unconfirmed: true,
    notes: notes.flat().join(" "),
    variables: Object.keys(call.variables ?? {}).length > 0 ? call.variables : undefined,
    question: call.question,
    documents,
    expected: error === null ? (answer.object ?? (answer.text || undefined)) : undefined,
  };
  return { newCase, files };
}

/** A file is named for its bytes, so runs share it, and nothing that a caller wrote becomes a path. */
function inFile(document: Document, goldenSet: string, files: DocumentFiles): object {
  const { text = "", data, mediaType, ...options } = document;
  const bytes = data === undefined ? Buffer.from(text) : Buffer.from(data, "base64");
  const extension = mediaType === WORD_TYPE ? "docx" : (mediaType?.split("/")[1] ?? "txt");
  const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 16);
  const path = `${parse(goldenSet).name}-documents/${hash}.${extension}`;
  files.set(path, bytes);
  return { ...options, path };
}
