import { type PathSegment, parsePath } from "../../core/grounding/path.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { badInput } from "../bad-input.ts";
import { Assertions } from "../score/assertions.ts";
import type { Shape } from "./shape.ts";

const SINGLE = ["id", "document", "documentPath", "documents", "question", "tags", "critical"];
/** These hold an object, or are spread over columns such as `expected.total`. */
const GROUPS = ["variables", "expected", "assert", "notes"];
export const RESERVED = [...SINGLE, ...GROUPS];
const ASSERTIONS = Object.keys(Assertions.shape);

/** A column's heading, or a key of a JSON case. */
export interface Heading {
  /** Where its value goes, such as `["expected", "total"]`. */
  place: PathSegment[];
  /** The field of the schema that has this very name. */
  field: string | undefined;
}

export function readHeading(column: string, prompt: Prompt, shape: Shape | undefined): Heading {
  return { place: placeOf(column, prompt, shape), field: spelledLike(column, shape?.keys ?? []) };
}

/** A reserved name such as `id` may also be a schema field. It stays reserved if other columns use `expected.`. */
export function placeAmong({ place, field }: Heading, row: Heading[]): PathSegment[] {
  const [ours] = place;
  if (!field || ours === "expected") return place;
  const labels = row.filter((heading) => heading.place[0] === "expected");
  const spelledOut = labels.length > 0 && labels.every((label) => !label.field);
  if (spelledOut || labels.some((label) => label.place[1] === field)) return place;
  if (ours === "tags" || ours === "notes") return ["expected", field];
  throw badInput(
    `It could be the case's own ${String(ours)} or the field "${field}". Write expected.${field} for the field, or write every label as expected.NAME.`,
  );
}

/** A bare name is tried as a variable of the prompt, then as a reserved column, then as a field of the schema. */
function placeOf(column: string, prompt: Prompt, shape: Shape | undefined): PathSegment[] {
  const variable = spelledLike(column, prompt.variables);
  const field = spelledLike(column, shape?.keys ?? []);
  if (variable && field)
    throw badInput(
      `"${column}" is both a variable and a field. Write variables.${variable} or expected.${field}.`,
    );
  if (variable) return ["variables", variable];
  const single = spelledLike(column, SINGLE);
  if (single) return [single];

  const [first = "", ...rest] = parsePath(column);
  const group = spelledLike(first, GROUPS);
  if (group) {
    const [name, ...deeper] = rest;
    const names =
      group === "variables" ? prompt.variables : group === "assert" ? ASSERTIONS : (shape?.keys ?? []);
    if (deeper.length > 0 && (group === "variables" || group === "assert")) {
      throw badInput(
        `"${column}" reaches inside a value. Give the whole of ${group}.${String(name)} as JSON.`,
      );
    }
    return name === undefined ? [group] : [group, spelledLike(name, names) ?? name, ...deeper];
  }
  if (field) return ["expected", field];
  const known = [...RESERVED, ...prompt.variables, ...(shape?.keys ?? [])].join(", ");
  throw badInput(
    `"${column}" is not a column of this golden set. It takes ${known}. Write expected.NAME for a field that the schema lacks, and notes.NAME for a column to ignore.`,
  );
}

/** `Start Date` is `start_date`, as headings are typed by hand. */
export function spelledLike(given: PathSegment, names: string[]): string | undefined {
  return names.find((name) => name === given) ?? names.find((name) => fold(name) === fold(given));
}

export function fold(name: PathSegment): string {
  return String(name)
    .replace(/[\s_-]/g, "")
    .toLowerCase();
}
