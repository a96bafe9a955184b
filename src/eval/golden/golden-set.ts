import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { draftCall } from "../../core/compose/draft-call.ts";
import { messageOf } from "../../core/errors.ts";
import { formatPath, parsePath } from "../../core/grounding/path.ts";
import { compileOutput } from "../../core/output/compile.ts";
import { badInput } from "../bad-input.ts";
import { objectOutputOf, type PromptCall } from "../target/target.ts";
import { callFor, type GoldenCase, hashJson, toCase } from "./case.ts";
import { columnSorter } from "./columns.ts";
import { readRows } from "./rows.ts";
import { Shape } from "./shape.ts";
import { ifConfirmed } from "./unconfirmed.ts";

export interface GoldenSet {
  path: string;
  /** Of the cases as they were understood, so that a file's format and line ends do not change it. */
  hash: string;
  size: number;
  /** Every field and assertion that some case scores. */
  fields: ReadonlySet<string>;
  /** Whether `limit` left cases out. */
  limited: boolean;
  /** How many cases are left out because no person has confirmed them. */
  unconfirmed: number;
  /** Reads the file again, so that the cases are never all in memory. */
  cases(): AsyncGenerator<GoldenCase>;
}

const MAX_FAULTS_SHOWN = 10;
const NO_DOCUMENT = 'the case has no document. Give it one, or set "documents" to [] if none is meant.';

/** Checks every row, also those past `limit`, so that no fault is found after money is spent. */
export async function openGoldenSet(
  path: string,
  call: PromptCall,
  limit = Number.POSITIVE_INFINITY,
): Promise<GoldenSet> {
  const output = objectOutputOf(call);
  // A fault in the schema or its rules would otherwise be blamed on the rows.
  const schema = output && (await compileOutput(output)).spec.schema;
  const shape = schema && new Shape(schema);
  const sort = columnSorter(call.prompt, shape);
  const hash = createHash("sha256");
  const rowOfId = new Map<string, number>();
  const rowsOfFault = new Map<string, number[]>();
  const rowsWithNoDocument: number[] = [];
  const fields = new Set<string>();
  let someHaveDocuments = false;
  let count = 0;
  let unconfirmed = 0;
  for await (const marked of readRows(path)) {
    const row = ifConfirmed(marked);
    if (!row) {
      unconfirmed++;
      continue;
    }
    count++;
    try {
      const sorted = sort(row);
      const goldenCase = await toCase(sorted, count + unconfirmed, dirname(path));
      const { id, input, inputHash, labels, assertions, critical } = goldenCase;
      if (rowOfId.has(id))
        throw badInput(`the id "${id}" is also that of row ${rowOfId.get(id)}. Change one.`);
      rowOfId.set(id, row.number);
      await checkCase(goldenCase, call, shape);
      if (input.documents.length > 0) someHaveDocuments = true;
      else if (!sorted.single.has("documents")) rowsWithNoDocument.push(row.number);
      if (count > limit) continue;
      const expected = Object.fromEntries(labels.map((label) => [formatPath(label.path), label.value]));
      for (const field of Object.keys({ ...expected, ...assertions })) fields.add(field);
      hash.update(hashJson({ id, inputHash, variables: input.variables, expected, assertions, critical }));
    } catch (error) {
      const rows = rowsOfFault.get(messageOf(error)) ?? [];
      rows.push(row.number);
      rowsOfFault.set(messageOf(error), rows);
    }
  }
  // Without documents the model would have nothing to read, and its misses would count against the prompt.
  const needsDocuments =
    someHaveDocuments || (schema && call.prompt.variables.length === 0 && call.prompt.definition.template);
  if (needsDocuments && rowsWithNoDocument.length > 0) rowsOfFault.set(NO_DOCUMENT, rowsWithNoDocument);
  if (rowsOfFault.size > 0) throw badInput(describeFaults(path, rowsOfFault));
  if (count === 0 && unconfirmed > 0)
    throw badInput(`${path} has no confirmed cases. Check what each expects, and then remove "unconfirmed".`);
  if (count === 0) throw badInput(`${path} has no cases.`);
  if (fields.size === 0)
    throw badInput(`${path} has nothing to score. Give its cases "${schema ? "expected" : "assert"}".`);

  const size = Math.min(count, limit);
  return {
    path,
    hash: hash.digest("hex").slice(0, 16),
    size,
    fields,
    limited: size < count,
    unconfirmed,
    async *cases() {
      let position = 0;
      let left = size;
      for await (const marked of readRows(path)) {
        position++;
        const row = ifConfirmed(marked);
        if (!row) continue;
        yield await toCase(sort(row), position, dirname(path));
        if (--left === 0) return;
      }
      throw badInput(`${path} lost rows during the run. Run it again.`);
    },
  };
}

async function checkCase(goldenCase: GoldenCase, call: PromptCall, shape: Shape | undefined): Promise<void> {
  const { input, assertions, critical } = goldenCase;
  await draftCall(callFor(call, input), undefined);
  if (shape && Object.keys(assertions).some((name) => name !== "rubric")) {
    throw badInput(
      `"${call.prompt.name}" answers with an object. Label its fields under "expected", not "assert".`,
    );
  }
  // A misspelt name would otherwise turn the check off for that field.
  const isKnown = (name: unknown): boolean =>
    shape?.keys.includes(String(name)) || goldenCase.labels.some(({ path }) => path[0] === name);
  const stray = critical.find((path) => !isKnown(parsePath(path)[0]));
  if (stray && goldenCase.labels.length > 0 && !shape?.types.has("array")) {
    throw badInput(
      `the critical field "${stray}" is neither in the schema nor labelled. Correct or remove it.`,
    );
  }
}

function describeFaults(path: string, rowsOfFault: Map<string, number[]>): string {
  const lines = [...rowsOfFault].slice(0, MAX_FAULTS_SHOWN).map(([fault, [first, ...others]]) => {
    const more = others.length > 3 ? ` and ${others.length - 3} more` : "";
    const also = others.length > 0 ? ` (also in row ${others.slice(0, 3).join(", ")}${more})` : "";
    return `${path}, row ${first}${also}: ${fault}`;
  });
  if (rowsOfFault.size > lines.length)
    lines.push(`There are ${rowsOfFault.size - lines.length} more faults.`);
  return [...lines, "Nothing was sent to the model."].join("\n");
}
