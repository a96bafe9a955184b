import type { JsonObject } from "../json.ts";
import type { Warning } from "../warning.ts";
import type { Problem } from "./report.ts";
import type { ObjectOutput } from "./spec.ts";

/** A further check on a value that the schema accepts, such as a Zod schema's refinements. */
export type Refine = (value: unknown) => Problem[] | Promise<Problem[]>;

export interface CompiledOutput {
  spec: ObjectOutput;
  format?: JsonObject;
  instructions: string;
  advice: Warning[];
  fields: string[];
  check(value: unknown): Promise<Problem[]>;
}

export async function compileOutput(spec: ObjectOutput, refine?: Refine): Promise<CompiledOutput> {
  const { Validator } = await import("@cfworker/json-schema");
  const validator = new Validator(structuredClone(spec.schema), "2020-12", false);
  return {
    spec,
    instructions: `Answer with one JSON value that matches this JSON Schema:\n${JSON.stringify(spec.schema)}`,
    advice: [],
    fields: Object.keys(spec.schema.properties ?? {}),
    async check(value) {
      const { errors } = validator.validate(value);
      if (errors.length > 0)
        return errors.map((unit) => ({ path: unit.instanceLocation, message: unit.error }));
      return (await refine?.(value)) ?? [];
    },
  };
}
