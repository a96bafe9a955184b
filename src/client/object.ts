import type { z } from "zod";
import { PreambleError } from "../core/errors.ts";
import type { JsonObject } from "../core/lib/json.ts";
import type { ObjectOutput } from "../core/output/spec.ts";
import type { ObjectResult, RunResult } from "../core/result/result.ts";

export type ObjectSchema = z.core.$ZodType | JsonObject;

export type ObjectOf<Schema> = ObjectResult<Schema extends z.core.$ZodType ? z.output<Schema> : unknown>;

function isZod(schema: ObjectSchema): schema is z.core.$ZodType {
  return "_zod" in schema;
}

export async function toOutput(
  schema: ObjectSchema,
  options: Omit<ObjectOutput, "type" | "schema">,
): Promise<ObjectOutput> {
  if (isZod(schema)) return (await import("../core/output/zod.ts")).zodOutput(schema, options).output;
  return { type: "object", schema, ...options };
}

/** Refinements and transforms are code, which cannot travel. They run here, after the service's repairs. */
export async function parseObject(schema: ObjectSchema | undefined, result: RunResult): Promise<unknown> {
  if (!schema || !isZod(schema)) return result.object;
  const { data, error } = await (await import("../core/output/zod.ts")).parseWithZod(schema, result.object);
  if (!error) return data;
  const faults = error.issues.map(({ path, message }) => `${path.join(".") || "value"}: ${message}`);
  const dropped = result.grounding?.dropped ?? [];
  const cure =
    dropped.length > 0
      ? `That was after ${dropped.join(", ")} became null, as no quote supports the value. Let the refinement accept null, or set groundingDrop to false.`
      : "Write the check in rules, and the service repairs against it.";
  const message = `The answer failed a Zod refinement (${faults.join("; ")}). ${cure}`;
  throw new PreambleError("output_invalid", message, { details: { ...result } });
}
