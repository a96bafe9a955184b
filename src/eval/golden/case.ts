import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { z } from "zod";
import { type Call, Document, MAX_DOCUMENTS } from "../../core/call.ts";
import { canonicalJson, JsonObject } from "../../core/lib/json.ts";
import { asPlainJson, LargeInteger } from "../../core/lib/json-exact.ts";
import { badInput } from "../bad-input.ts";
import { readDocumentFile } from "../document-file.ts";
import { Assertions } from "../score/assertions.ts";
import type { SortedRow } from "./columns.ts";
import type { Label } from "./labels.ts";
import { looseValue } from "./variable.ts";

export interface CaseInput {
  variables: JsonObject;
  question?: string;
  documents: Document[];
}

export interface GoldenCase {
  id: string;
  input: CaseInput;
  inputHash: string;
  tags: string[];
  labels: Label[];
  assertions: Assertions;
  /** Fields that count only when a quote proves them, whether or not the prompt asks for one. */
  critical: string[];
}

const DocumentSource = z.union(
  [
    z.string().transform((text) => ({ text })),
    Document,
    Document.omit({ text: true, data: true, mediaType: true }).extend({ path: z.string() }),
  ],
  { error: "Expected text, {text}, {data, mediaType} or {path}, with a document's other fields" },
);

const Fields = z.object({
  id: z
    .union([
      z.string().trim().min(1).max(200),
      z.number().transform(String),
      z.instanceof(LargeInteger).transform(String),
    ])
    .optional(),
  document: DocumentSource.optional(),
  documentPath: z.string().optional(),
  documents: z.array(DocumentSource).max(MAX_DOCUMENTS).default([]),
  question: z.string().optional(),
  tags: z.array(z.string()).default([]),
  critical: z.array(z.string()).default([]),
  variables: JsonObject,
  assert: Assertions,
});

/** The call that runs a case. What the case gives beats what all cases share. */
export function callFor(shared: Call, { variables, question, documents }: CaseInput): Call {
  return {
    ...shared,
    variables: { ...shared.variables, ...variables },
    question: question ?? shared.question,
    documents,
  };
}

export function hashJson(value: unknown): string {
  return createHash("sha256").update(canonicalJson(value)).digest("hex");
}

/** `position` counts cases from 1. Paths are relative to `folder`, which holds the golden set. */
export async function toCase(sorted: SortedRow, position: number, folder: string): Promise<GoldenCase> {
  const { data, error } = Fields.safeParse({
    ...Object.fromEntries(sorted.single),
    variables: Object.fromEntries(sorted.variables),
    assert: Object.fromEntries(sorted.assert),
  });
  if (error)
    throw badInput(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));

  const sources = [data.document ?? [], data.documentPath ? { path: data.documentPath } : [], data.documents];
  const documents = await Promise.all(sources.flat().map((source) => loadDocument(source, folder)));
  const input = { variables: data.variables, question: data.question, documents };
  // Two versions may read one cell as "5" and as 5, and their runs must still pair.
  const variables = Object.entries(data.variables).map(([name, value]) => [name, looseValue(value)]);
  return {
    id: data.id ?? `case-${position}`,
    input,
    // Rounded, as in the reports that are already stored.
    inputHash: hashJson({ ...input, variables: asPlainJson(Object.fromEntries(variables)) }).slice(0, 16),
    tags: [...new Set(data.tags)],
    labels: sorted.labels,
    assertions: data.assert,
    critical: data.critical,
  };
}

async function loadDocument(source: z.infer<typeof DocumentSource>, folder: string): Promise<Document> {
  if (!("path" in source)) return source;
  const { path, ...options } = source;
  return { ...options, ...(await readDocumentFile(resolve(folder, path.replaceAll("\\", "/")))) };
}
