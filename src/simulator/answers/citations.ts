import { isObject, type JsonObject } from "../../core/lib/json.ts";
import { shapeOf } from "./shape.ts";

export type Path = (string | number)[];

/** The quote for a value that was read from a document and not made up. */
export interface Evidence {
  path: Path;
  quote: string;
}

/** The answer with its top-level `citations` filled in, if the schema asks for a list of `{quote, field}`. */
export function withCitations(answer: unknown, evidence: Evidence[], root: JsonObject): unknown {
  const { properties } = shapeOf(root, root).schema;
  if (!isObject(answer) || !isObject(properties)) return answer;
  const item = shapeOf(shapeOf(properties.citations, root).schema.items, root).schema.properties;
  if (!isObject(item) || String(Object.keys(item).sort()) !== "field,quote") return answer;

  const allowed = shapeOf(item.field, root).choices;
  // Where the answer is only wrapped in `value`, paths start inside it.
  const skip = String(Object.keys(properties)) === "value,citations" && !allowed?.includes("value") ? 1 : 0;
  const citations = evidence.flatMap(({ path, quote }) => {
    const field = pathsTo(path.slice(skip)).find((spelling) => allowed?.includes(spelling) ?? true);
    return field && quote ? [{ quote, field }] : [];
  });
  return { ...answer, citations };
}

/** The field's own path, then that of each thing that holds it. */
function pathsTo(path: Path): string[] {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return steps
    .map((_, index) =>
      steps
        .slice(0, index + 1)
        .join("")
        .replace(/^\./, ""),
    )
    .reverse();
}
