import { z } from "zod";
import { invalidField } from "../errors.ts";
import { fieldsAt } from "../grounding/path.ts";
import { jsonPointer } from "../lib/json.ts";
import { copyJson, LargeInteger } from "../lib/json-exact.ts";
import type { Refine } from "./compile.ts";
import { MAX_PROBLEMS, problemAt } from "./problem.ts";
import type { ObjectOutput } from "./spec.ts";

export type OutputOptions = Omit<ObjectOutput, "type" | "schema">;

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Lookaround, backreferences, long repeats and named Unicode properties, which re2js may lack. */
const BEYOND_RE2 = /\(\?<?[=!]|\\[1-9k]|\d{4}\}|\\[pP]\{\w{3}/;

interface Converted {
  json: JsonSchema;
  changesValues: boolean;
  hasRefinements: boolean;
}

const converted = new WeakMap<z.core.$ZodType, Converted>();

export function isZodSchema(schema: unknown): schema is z.core.$ZodType {
  return schema instanceof z.core.$ZodType;
}

/** A Zod schema as an output: JSON Schema for what it takes in, and Zod itself as the further check. */
export function zodOutput(
  schema: z.core.$ZodType,
  options: OutputOptions = {},
): { output: ObjectOutput; refine: Refine } {
  return {
    output: { type: "object", schema: convert(schema).json, ...options },
    async refine(value) {
      const { error } = await parseWithZod(schema, value);
      return (error?.issues ?? []).slice(0, MAX_PROBLEMS).map(({ path, message }) => {
        const steps = stepsOf(path);
        return problemAt(steps, message, fieldsAt(value, steps)[0]?.value);
      });
    },
  };
}

/** `z.number()` asks for a float, so a large integer becomes one there. Anywhere else it stays exact. */
export async function parseWithZod(
  schema: z.core.$ZodType,
  value: unknown,
): Promise<z.ZodSafeParseResult<unknown>> {
  const result = await z.safeParseAsync(schema, value);
  const paths = pathsWantingNumbers(result.error?.issues ?? [], ["value"]);
  if (paths.length === 0) return result;
  const root = copyJson({ value });
  for (const path of paths) {
    const [parent, key = ""] = [fieldsAt(root, path.slice(0, -1))[0]?.value, path.at(-1)];
    const found = Object(parent)[key];
    if (found instanceof LargeInteger) Object(parent)[key] = Number(found);
  }
  return z.safeParseAsync(schema, root.value);
}

function pathsWantingNumbers(issues: z.core.$ZodIssue[], from: (string | number)[]): (string | number)[][] {
  return issues.flatMap((issue) => {
    const path = [...from, ...stepsOf(issue.path)];
    if (issue.code === "invalid_union") return pathsWantingNumbers(issue.errors.flat(), path);
    return issue.code === "invalid_type" && issue.expected === "number" ? [path] : [];
  });
}

function stepsOf(path: PropertyKey[]): (string | number)[] {
  return path.map((key) => (typeof key === "number" ? key : String(key)));
}

/** Whether parsing can give something other than what went in: a transform, a default, a coercion. */
export function changesValues(schema: z.core.$ZodType): boolean {
  return convert(schema).changesValues;
}

/** Whether Zod checks something that the JSON Schema does not. */
export function hasRefinements(schema: z.core.$ZodType): boolean {
  return convert(schema).hasRefinements;
}

function convert(schema: z.core.$ZodType): Converted {
  const known = converted.get(schema);
  if (known) return known;
  let changesValues = false;
  let hasRefinements = false;
  const { $schema, ...json } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable({ zodSchema: { _zod }, path }) {
      if (_zod.def.type === "date" && _zod.def.coerce) {
        return { anyOf: ["date", "date-time"].map((format) => ({ type: "string", format })) };
      }
      const instead =
        _zod.def.type === "date" ? "z.iso.date() or z.coerce.date()" : "a JSON type with .transform()";
      throw invalidField(
        `/output/schema${jsonPointer(path)}`,
        `A model writes JSON, which has no ${_zod.def.type}. Use ${instead}.`,
      );
    },
    override({ zodSchema: { _zod }, jsonSchema }) {
      const { def } = _zod;
      changesValues ||= ["pipe", "default", "prefault", "catch"].includes(def.type) || "coerce" in def;
      const checks = def.checks ?? [];
      const leftPattern = def.type === "string" && leavePatternsToZod(jsonSchema, checks);
      // What follows a pipe is not in the input's schema, and neither is a check that is a function.
      hasRefinements ||=
        leftPattern || def.type === "pipe" || checks.some((check) => check._zod.def.check === "custom");
    },
  });
  const result = { json, changesValues, hasRefinements };
  converted.set(schema, result);
  return result;
}

/** JSON Schema has no flags, and re2js lacks some syntax. Zod checks such a pattern, and the model is told of it. Returns whether there was one. */
function leavePatternsToZod(json: JsonSchema, checks: z.core.$ZodCheck<never>[]): boolean {
  const flags = checks.flatMap(({ _zod: { def } }) =>
    "pattern" in def && def.pattern instanceof RegExp ? def.pattern.flags : [],
  );
  const ignoresRules = /[imsv]/.test(flags.join(""));
  let found = false;
  for (const holder of [json, ...(json.allOf ?? [])]) {
    const { pattern } = holder;
    if (pattern === undefined || !(ignoresRules || BEYOND_RE2.test(pattern))) continue;
    found = true;
    delete holder.pattern;
    if (!json.format)
      json.description = `${json.description ?? ""} Matches /${pattern}/${flags[0] ?? ""}.`.trim();
  }
  return found;
}
