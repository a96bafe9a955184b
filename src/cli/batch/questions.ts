import { extname } from "node:path";
import { canonicalJson, type JsonObject } from "../../core/lib/json.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { badInput } from "../../eval/bad-input.ts";
import { shown } from "../../eval/format/values.ts";
import { spelledLike } from "../../eval/golden/headings.ts";
import { type Row, readRows } from "../../eval/golden/rows.ts";
import { readVariable } from "../../eval/golden/variable.ts";
import { readText } from "../../eval/text-file.ts";

/** What one call adds to the prompt and the document. */
export interface Question {
  /** How the results name it: its id, or else its text or variables. Undefined without a file of questions. */
  name?: string;
  /** Where it is in its file. */
  place?: string;
  question?: string;
  variables: JsonObject;
}

/** Without a file, there is one question: the prompt as the options fill it. */
export async function readQuestions(path: string | undefined, prompt: Prompt): Promise<Question[]> {
  if (path === undefined) return [{ variables: {} }];
  const questions: Question[] = [];
  const rowByContent = new Map<string, number>();
  for await (const row of rowsOf(path)) {
    const read = toQuestion(row, `${path}, row ${row.number}`, prompt);
    const content = canonicalJson([read.question ?? null, read.variables]);
    if (rowByContent.has(content))
      throw badInput(`${read.place} asks the same as row ${rowByContent.get(content)}. Remove one.`);
    rowByContent.set(content, row.number);
    questions.push(read);
  }
  if (questions.length === 0)
    throw badInput(`${path} has no question. In a CSV file, the first row holds the headings.`);
  return questions;
}

async function* rowsOf(path: string): AsyncGenerator<Row> {
  if (/^\.(csv|tsv|json|jsonl|ndjson)$/i.test(extname(path))) return yield* readRows(path);
  if (extname(path).toLowerCase() !== ".txt")
    throw badInput(
      `${path} is not a file of questions that Preamble reads. Save it as .txt, .csv, .jsonl or .json.`,
    );
  for (const [index, line] of (await readText(path)).split("\n").entries())
    if (line.trim()) yield { number: index + 1, entries: [["question", line.trim()]] };
}

/** A column is a variable of the prompt if it can be, so a template may have one named `question`. */
function toQuestion({ entries, delimiter }: Row, place: string, prompt: Prompt): Question {
  const columns = [...new Set([...prompt.variables, "question", "id"])];
  const given = new Map<string, unknown>();
  for (const [heading, value] of entries) {
    const column = spelledLike(heading, columns);
    if (!column) continue;
    if (given.has(column)) throw badInput(`${place}: there are two columns for ${column}.`);
    given.set(column, value);
  }
  // Another column is left alone, unless it could be a misspelling of one that is missing.
  const wanted = prompt.compiled.template ? prompt.variables : [...prompt.variables, "question"];
  const [unknown] = entries.find(([heading]) => !spelledLike(heading, columns)) ?? [];
  if (unknown !== undefined && wanted.some((column) => !given.has(column)))
    throw badInput(
      `${place}: ${shown(unknown)} is not a column that this prompt takes. The headings may be ${columns.join(", ")}.`,
    );
  const filled = new Map([...given].filter(([, value]) => value !== "" && value !== null));
  const variables = Object.fromEntries(
    [...filled]
      .filter(([name]) => prompt.variables.includes(name))
      .map(([name, value]) => [name, delimiter ? readVariable(prompt, name, String(value)) : value]),
  );
  const question = prompt.variables.includes("question") ? undefined : (filled.get("question") ?? undefined);
  if (question !== undefined && typeof question !== "string")
    throw badInput(`${place}: the question must be text.`);
  if (question === undefined && Object.keys(variables).length === 0)
    throw badInput(`${place} has no question and no variable.`);
  const name = filled.get("id") ?? filled.get("question") ?? variables;
  return { name: typeof name === "string" ? name : JSON.stringify(name), place, question, variables };
}
