import { z } from "zod";
import type { Refine } from "./compile.ts";
import type { ObjectOutput } from "./spec.ts";

export type OutputOptions = Omit<ObjectOutput, "type" | "schema">;

/** A Zod schema as an output: JSON Schema for its input side, and its refinements as an extra check. */
export function zodOutput(
  schema: z.core.$ZodType,
  options: OutputOptions = {},
): { output: ObjectOutput; refine: Refine } {
  return {
    output: { type: "object", schema: z.toJSONSchema(schema, { io: "input" }), ...options },
    async refine(value) {
      const { error } = await z.safeParseAsync(schema, value);
      return error?.issues.map((issue) => ({ path: issue.path.join("."), message: issue.message })) ?? [];
    },
  };
}
