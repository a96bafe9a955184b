import { invalidField } from "../errors.ts";
import { unitOfField } from "../grounding/field-unit.ts";
import { EACH, formatPath, type PathSegment, parsePath } from "../grounding/path.ts";
import { jsonPointer } from "../lib/json.ts";
import type { Warning } from "../result/warning.ts";
import { follow, optionsOf } from "./schema/fields.ts";
import type { Node, Schema } from "./schema/node.ts";
import { allowsNull, shapeOf } from "./schema/shape.ts";
import type { Cite, CiteOptions } from "./spec.ts";

export interface Cited {
  path: string;
  /** Whether the path names several places, so that a citation must say which. */
  repeats: boolean;
  minLength: number | undefined;
  advice: Warning[];
}

const MAX_CITED = 200;

/** The cited fields, sorted. Refuses a path that the schema lacks, or whose field could not be dropped. */
export function checkCite(cite: Cite, root: Schema): Cited[] {
  const entries: { text: string; key: string | number; options: CiteOptions }[] = Array.isArray(cite)
    ? cite.map((text, index) => ({ text, key: index, options: {} }))
    : Object.entries(cite).map(([text, options]) => ({ text, key: text, options }));
  if (entries.length > MAX_CITED)
    throw invalidField("/output/cite", `At most ${MAX_CITED} fields can be cited.`);

  const cited = new Map<string, Cited>();
  for (const { text, key, options } of entries) {
    const pointer = jsonPointer(["output", "cite", key]);
    const steps = parsePath(text);
    const schemas = follow(root, steps);
    if (typeof schemas === "string") throw invalidField(pointer, schemas);
    if (!schemas.every(allowsNull)) {
      throw invalidField(
        pointer,
        `"${text}" must allow null, because a value that no quote supports is set to null. Add "null" to its type.`,
      );
    }
    const path = formatPath(steps);
    const advice = unitAdvice(steps, schemas, options).map((message) => ({
      code: "cite_ignores_unit",
      message: `"${path}" ${message}`,
      path: pointer,
    }));
    cited.set(path, { path, repeats: repeats(root, steps), minLength: options.minLength, advice });
  }
  return [...cited.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** What to say of a number whose name or description gives a unit that its match does not. */
function unitAdvice(steps: PathSegment[], schemas: Schema[], { match = "number" }: CiteOptions): string[] {
  const options = optionsOf(schemas);
  if (match === "quote" || !options.some(({ type }) => type === "number" || type === "integer")) return [];
  const description = [...schemas.map(shapeOf), ...options].find((one) => one.description)?.description;
  const unit = unitOfField(steps.findLast((step) => typeof step === "string") ?? "", description);
  if (!unit || unit === match) return [];
  const counted = unit === "minorUnits" ? "minor units of money" : unit;
  return [
    `seems to count ${counted}, but its match is "${match}", so a figure in another unit can prove it. Set match to "${unit}".`,
  ];
}

function repeats(root: Schema, steps: PathSegment[]): boolean {
  return steps.some((step, index) => {
    const parents = follow(root, steps.slice(0, index));
    const inArray = Array.isArray(parents) && optionsOf(parents).some(({ type }) => type === "array");
    return step === EACH || (inArray && typeof step === "string");
  });
}

/** The short `field` comes last: some models end an array early when its items end in long text. */
export function citationsSchema(cited: Cited[]): Node {
  const field: Node = cited.some((one) => one.repeats)
    ? {
        type: "string",
        description: "The field's path, with the position in each array, as in items[0].price.",
      }
    : { type: "string", enum: cited.map(({ path }) => path) };
  return {
    type: "array",
    items: {
      type: "object",
      properties: { quote: { type: "string", description: "Copied exactly from a document." }, field },
      required: ["quote", "field"],
      additionalProperties: false,
    },
  };
}
