import type { RunResult } from "../../client/index.ts";
import type { FieldGrounding } from "../../core/grounding/report.ts";
import { LargeInteger } from "../../core/lib/json-exact.ts";

export interface AnswerField {
  path: string;
  /** As the caller gets it. */
  value: unknown;
  /** Absent when the prompt does not ask for a quote. */
  grounding?: FieldGrounding;
  dropped: boolean;
}

export function hasEvidence({ object, citations }: RunResult): boolean {
  return object !== undefined || citations !== undefined;
}

/** Every leaf of the answer in its own order, each with what grounding made of it. */
export function fieldsOf({ object, grounding }: Pick<RunResult, "object" | "grounding">): AnswerField[] {
  const unmet = new Map(grounding?.fields.map((field) => [field.path, field]));
  const dropped = new Set(grounding?.dropped);
  const fields: AnswerField[] = [];

  function visit(path: string, value: unknown): void {
    const isLeaf = unmet.has(path) || typeof value !== "object" || value instanceof LargeInteger;
    const children = isLeaf ? [] : Object.entries(value ?? {});
    for (const [key, child] of children) {
      visit(Array.isArray(value) ? `${path}[${key}]` : `${path && `${path}.`}${key}`, child);
    }
    if (children.length > 0) return;
    fields.push({ path: path || "$", value, grounding: unmet.get(path), dropped: dropped.has(path) });
    unmet.delete(path);
  }

  visit("", object);
  // A cited field is absent from the answer when it is optional, or its parent is null.
  for (const [path, field] of unmet) {
    fields.push({
      path,
      value: field.status === "grounded" ? field.value : null,
      grounding: field,
      dropped: dropped.has(path),
    });
  }
  return fields;
}
