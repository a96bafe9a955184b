import type { JsonObject } from "../../core/lib/json.ts";
import { objectFrom } from "../../core/lib/json-exact.ts";
import { listOf } from "../request/schema-rules.ts";
import { type Evidence, type Path, withCitations } from "./citations.ts";
import { readField, type Scalar } from "./contract/fields.ts";
import type { Found } from "./contract/search.ts";
import { numberAt, sampleScalar } from "./sample.ts";
import { type Shape, shapeOf } from "./shape.ts";

// Below this depth nothing optional is tried, which is what ends a recursive schema.
const READING_DEPTH = 4;
const MAX_DEPTH = 64;
// A schema can require more values than any answer holds, or endlessly many.
const MAX_VALUES = 10_000;
// Names that mean something only after their parent's, as in `notice.days`.
const VAGUE_NAME = /^(value|level|date|name|type|days|months|years|minor|cents|reason)$/;

export interface Sources {
  documents: string[];
  /** What the user has said was wrong with earlier answers, oldest first. */
  complaints: string[];
}

interface Filled {
  value: unknown;
  evidence: Evidence[];
}

interface Place {
  path: Path;
  /** Tells apart the made-up items of one list. */
  variant: number;
  /** The finding that this item of a list stands for. */
  given?: Found<Scalar>;
}

/** A value for the schema: read from the documents where it can be, else null, else made up. */
export function fillSchema(root: JsonObject, { documents, complaints }: Sources): unknown {
  const blamed = complaints.map(blamedNames);
  let room = MAX_VALUES;

  function fill(node: unknown, place: Place, optional = false): Filled {
    const shape = shapeOf(node, root);
    const canBeEmpty = optional || (shape.nullable && place.path.length > 0);
    const empty = { value: shape.nullable ? null : undefined, evidence: [] };
    if (--room < 0 || place.path.length > (canBeEmpty ? READING_DEPTH : MAX_DEPTH)) return empty;
    const container = shape.choices ? undefined : shape.type;
    const filled = (container === "object" ? object : container === "array" ? array : scalar)(shape, place);
    return canBeEmpty && filled.evidence.length === 0 ? empty : filled;
  }

  function object({ schema }: Shape, place: Place): Filled {
    const properties = new Map<string, unknown>(Object.entries(schema.properties ?? {}));
    const required = new Set(listOf(schema.required).map(String));
    for (const name of required) if (!properties.has(name)) properties.set(name, schema.additionalProperties);

    const entries = [...properties].map(([name, node]): [string, Filled] => {
      const given = /name/i.test(name) ? place.given : undefined;
      return [name, fill(node, { ...place, path: [...place.path, name], given }, !required.has(name))];
    });
    const evidence = entries.flatMap(([, filled]) => filled.evidence);
    const value = objectFrom(entries.map(([name, filled]) => [name, filled.value]));
    return { value, evidence };
  }

  function array(shape: Shape, place: Place): Filled {
    const { schema } = shape;
    const tuple = [schema.prefixItems, schema.items].find(Array.isArray) ?? [];
    const found = tuple.length > 0 ? [] : read(shape, place).slice(0, numberAt(schema, "maxItems"));
    const length = Math.min(room, Math.max(found.length, tuple.length, numberAt(schema, "minItems") ?? 0));
    const items = Array.from({ length }, (_, index) =>
      fill(tuple[index] ?? schema.items, {
        path: [...place.path, index],
        variant: index,
        given: found[index],
      }),
    );
    return { value: items.map((item) => item.value), evidence: items.flatMap((item) => item.evidence) };
  }

  function scalar(shape: Shape, place: Place): Filled {
    const found = place.given ?? (typeof place.path.at(-1) === "string" ? read(shape, place)[0] : undefined);
    const value = found && fit(found.value, shape);
    if (found && value !== undefined) return { value, evidence: [{ path: place.path, quote: found.quote }] };
    const variant = place.variant + timesBlamed(place.path);
    const { choices, schema, type } = shape;
    return {
      value: choices ? (choices[variant % choices.length] ?? null) : sampleScalar(schema, type, variant),
      evidence: [],
    };
  }

  function read({ schema, type }: Shape, { path }: Place): Found<Scalar>[] {
    if (timesBlamed(path) > 0) return [];
    const [own = "", parent = ""] = path
      .filter((step) => typeof step === "string")
      .map(inWords)
      .reverse();
    const field = {
      name: VAGUE_NAME.test(own) ? `${parent} ${own}`.trim() : own,
      description: String(schema.description ?? ""),
      wantsNumber: type === "integer" || type === "number",
    };
    return readField(field, documents);
  }

  function timesBlamed(path: Path): number {
    const name = path.findLast((step) => typeof step === "string") ?? "";
    return blamed.filter((words) => words.has(name)).length;
  }

  const { value, evidence } = fill(root, { path: [], variant: 0 });
  return withCitations(value, evidence, root);
}

/** From each line `- path: problem`, the last name of the path. Where it has none, every word of the problem. */
function blamedNames(complaint: string): Set<string> {
  const words = (text: string): string[] => text.match(/[\p{L}_][\p{L}\p{N}_-]*/gu) ?? [];
  const lines = [...complaint.matchAll(/^- (.*?): (.*)/gm)];
  return new Set(lines.flatMap(([, path = "", problem = ""]) => words(path).at(-1) ?? words(problem)));
}

function inWords(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_-]+/g, " ")
    .toLowerCase();
}

/** The finding as the field's type wants it, or undefined where it cannot be said that way. */
function fit(value: Scalar, { schema, type, choices }: Shape): unknown {
  const named = (name: unknown): unknown =>
    choices?.find((choice) => String(choice).toLowerCase() === String(name).toLowerCase());
  if (choices) return named(value) ?? named("other");
  if (typeof value === "number" && type === "integer") return Math.round(value);
  if (typeof value !== type) return undefined;
  if (!schema.format || typeof value !== "string") return value;
  if (!/^\d{4}-\d\d-\d\d$/.test(value)) return undefined;
  if (schema.format === "date-time") return `${value}T00:00:00Z`;
  return schema.format === "date" ? value : undefined;
}
