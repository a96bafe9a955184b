import { z } from "zod";
import type { PathSegment } from "../grounding/path.ts";
import { isObject, MAX_JSON_DEPTH } from "../lib/json.ts";
import { parseJson } from "../lib/json-exact.ts";
import type { CompiledOutput } from "./compile.ts";
import { unpack } from "./envelope.ts";
import { isOverBudget, MAX_PROBLEMS, overBudget, problemAt, tooCostly } from "./problem.ts";
import type { Problem } from "./report.ts";
import { follow, optionsOf } from "./schema/fields.ts";
import type { Schema } from "./schema/node.ts";
import { restore } from "./schema/restore.ts";

const Citations = z.array(z.object({ quote: z.string(), field: z.string() }));

export interface Accepted {
  value: unknown;
  citations: z.infer<typeof Citations>;
}

/** The caller's value in a model's text, or everything that is wrong with it. */
export async function readAnswer(
  output: CompiledOutput,
  text: string,
): Promise<Accepted | { errors: Problem[] }> {
  const parsed = jsonIn(text);
  if (!("json" in parsed)) return { errors: [parsed] };
  const unpacked = unpack(parsed.json, output.envelope);
  const unfit = unreturnablePart(unpacked.value, [], output.schema);
  if (unfit) return { errors: [unfit] };

  const { value, errors } = bestReading(output, unpacked.value);
  if (errors.length === 0) errors.push(...(await output.checkRules(value)));
  // Where nothing enforces the list a model can forget it, and asking again beats dropping every cited field.
  const mayForget = !output.format && Object.keys(output.spec.cite ?? []).length > 0;
  const citations = Citations.safeParse(unpacked.citations ?? (mayForget ? undefined : [])).data;
  if (!citations)
    errors.push(problemAt(["citations"], 'Must be a list of {"quote", "field"}, both strings.'));
  if (!citations || errors.length > 0) return { errors: errors.slice(0, MAX_PROBLEMS) };
  return { value, citations: output.envelope.wrapped ? citations.map(withoutWrapper(value)) : citations };
}

/** A code fence around the whole answer is forgiven. JSON inside prose is not: the prose may take it back. */
function jsonIn(text: string): { json: unknown } | Problem {
  const trimmed = text.trim();
  if (trimmed === "") return problemAt([], "The answer is empty. It must be one JSON value.");
  const body =
    trimmed.startsWith("```") && trimmed.endsWith("```")
      ? trimmed.slice(0, -3).replace(/^```(json)?/i, "")
      : trimmed;
  try {
    return { json: parseJson(body) };
  } catch {
    return problemAt(
      [],
      "The answer is not valid JSON. It must be one JSON value, with no other text.",
      trimmed,
    );
  }
}

/** Finds a part that is legal JSON but could not be returned unchanged, such as `1e30` for an integer. */
function unreturnablePart(value: unknown, path: PathSegment[], root: Schema): Problem | undefined {
  if (typeof value === "string" && !value.isWellFormed())
    return problemAt(path, "Holds half of a character.");
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    const schemas = follow(root, path);
    const isFloat = Array.isArray(schemas) && optionsOf(schemas).some(({ type }) => type === "number");
    if (!isFloat || !Number.isFinite(value))
      return problemAt(path, "Is too large a number to keep exactly. Write a whole number in digits.");
  }
  if (!Array.isArray(value) && !isObject(value)) return undefined;
  if (path.length >= MAX_JSON_DEPTH)
    return overBudget(problemAt([], `Is nested more than ${MAX_JSON_DEPTH} levels deep.`));
  for (const [step, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const unfit = unreturnablePart(step, path, root) ?? unreturnablePart(child, [...path, step], root);
    if (unfit) return unfit;
  }
  return undefined;
}

/** A null may stand for an absent field. If the likeliest reading is invalid, tries dropping all nulls, then none. */
function bestReading(
  { schema, validate }: CompiledOutput,
  written: unknown,
): { value: unknown; errors: Problem[] } {
  const value = restore(written, schema, "forbidden");
  const errors = value === undefined ? [tooCostly()] : validate(value);
  if (errors.length === 0) return { value, errors };
  const tried = JSON.stringify(value);
  for (const other of [restore(written, schema, "all"), written]) {
    if (other === undefined || JSON.stringify(other) === tried) continue;
    const found = validate(other);
    if (found.length === 0 || found.some(isOverBudget)) return { value: other, errors: found };
  }
  return { value, errors };
}

/** A model that sees its answer under `value` may start a path there. */
function withoutWrapper(
  value: unknown,
): (citation: Accepted["citations"][number]) => Accepted["citations"][number] {
  const isOwnField = Object.hasOwn(Object(value), "value");
  return ({ quote, field }) => ({
    quote,
    field: isOwnField ? field : field.replace(/^value(?=[.[]|$)/, "$"),
  });
}
