import { LRUCache } from "lru-cache";
import { invalidField } from "../errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { parseJson } from "../lib/json-exact.ts";
import { LONE_SURROGATE } from "../lib/text.ts";
import type { Warning } from "../result/warning.ts";
import { checkCite, citationsSchema } from "./cite.ts";
import { type Envelope, envelopeFor } from "./envelope.ts";
import { instructionsFor } from "./instructions.ts";
import type { Problem } from "./report.ts";
import { adviseOn } from "./schema/advice.ts";
import { listFields } from "./schema/fields.ts";
import type { Schema } from "./schema/node.ts";
import { normalize } from "./schema/normalize.ts";
import { SCHEMA_POINTER } from "./schema/references.ts";
import { OPAQUE, shapeOf } from "./schema/shape.ts";
import { compileValidator, type Validator } from "./schema/validator.ts";
import type { ObjectOutput } from "./spec.ts";

/** A further check on a value that the schema accepts, such as a Zod schema's refinements. */
export type Refine = (value: unknown) => Problem[] | Promise<Problem[]>;

export interface CompiledOutput {
  spec: ObjectOutput;
  /** For `output_config.format.schema`. Absent when the schema is in `instructions` instead. */
  format?: JsonObject;
  /** The system block on schema, rules and citations; `""` if there is nothing to say. */
  instructions: string;
  advice: Warning[];
  /** The path of every property, at every depth, as in `parties` and `parties[].name`. */
  fields: string[];
  /** The caller's schema in normal form. */
  schema: Schema;
  envelope: Envelope;
  /** What the caller's schema finds wrong with a value. */
  validate: Validator;
  /** What the rules, and then `refine`, find wrong with a value that the schema accepts. */
  checkRules(value: unknown): Promise<Problem[]>;
}

const MAX_OUTPUT_LENGTH = 200_000;
const MAX_ADVICE = 50;

const compiled = new LRUCache<string, CompiledOutput>({
  max: 200,
  maxSize: 5 * MAX_OUTPUT_LENGTH,
  sizeCalculation: (_, json) => json.length,
});

/** Checks an output and prepares all that a call needs. A spec that was seen before costs one `JSON.stringify`. */
export async function compileOutput(spec: ObjectOutput, refine?: Refine): Promise<CompiledOutput> {
  const json = JSON.stringify(spec);
  let output = compiled.get(json);
  if (!output) {
    output = await compile(copyOf(json));
    compiled.set(json, output);
  }
  if (!refine) return output;
  const { checkRules } = output;
  return { ...output, checkRules: async (value) => [...(await checkRules(value)), ...(await refine(value))] };
}

/** A copy of our own, so that a caller who changes their object later changes nothing here. */
function copyOf(json: string): ObjectOutput {
  if (json.length > MAX_OUTPUT_LENGTH) {
    throw invalidField(
      SCHEMA_POINTER,
      `The schema and its rules are ${json.length} characters of JSON, and the limit is ${MAX_OUTPUT_LENGTH}.`,
    );
  }
  // `JSON.stringify` escapes a surrogate only when it stands alone.
  if (/\\ud[89a-f]/.test(json.replaceAll("\\\\", ""))) throw invalidField("/output", LONE_SURROGATE);
  return parseJson(json);
}

async function compile(spec: ObjectOutput): Promise<CompiledOutput> {
  const { rules = [], cite = [] } = spec;
  const normal = normalize(spec.schema);
  const { root, definitions, ignored } = normal;
  assertAnswerable(root);
  const validate = await compileValidator(normal);
  const brokenRules =
    rules.length > 0 ? await (await import("./rules/compile.ts")).compileRules(rules, root) : undefined;
  const cited = checkCite(cite, root);

  const envelope = envelopeFor(root, cited.length > 0 ? citationsSchema(cited) : undefined);
  const fields = listFields(root);
  return {
    spec,
    format: "strict" in envelope.form ? envelope.form.strict : undefined,
    instructions: instructionsFor(envelope, definitions, rules, cited),
    advice: [
      ...fallbackNotice(envelope),
      ...ignored,
      ...cited.flatMap((one) => one.advice),
      ...adviseOn(fields),
    ].slice(0, MAX_ADVICE),
    fields: fields.map(({ path }) => path),
    schema: root,
    envelope,
    validate,
    checkRules: async (value) => brokenRules?.(value) ?? [],
  };
}

function assertAnswerable(root: Schema): void {
  const shape = shapeOf(root);
  if (shape.options.length === 0) {
    throw invalidField(SCHEMA_POINTER, "The schema contradicts itself: no value can match it.");
  }
  if (shape !== OPAQUE && shape.options.some(({ type }) => !type)) {
    throw invalidField(
      SCHEMA_POINTER,
      'The schema does not say what the answer is. Give it a "type" or "properties".',
    );
  }
}

function fallbackNotice({ form }: Envelope): Warning[] {
  if ("strict" in form) return [];
  const message = `The provider cannot enforce this schema, because it has ${form.obstacle}. It is sent as text and checked here, so expect more repairs.`;
  return [{ code: "schema_not_enforced", message, path: SCHEMA_POINTER }];
}
