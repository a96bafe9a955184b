import { fieldsAt, parsePath } from "../../grounding/path.ts";
import { isObject, type JsonObject } from "../../lib/json.ts";

/** For schemas as their author wrote them: the schemas themselves, and all that they refer to or combine. */
export function branchesOf(schemas: unknown[], root: JsonObject, resolve = referent): JsonObject[] {
  // A set visits what is added while it is walked, and each schema once, so cycles end.
  const found = new Set(schemas.filter(isObject));
  for (const { $ref, anyOf, oneOf, allOf } of found) {
    const referenced = typeof $ref === "string" ? resolve($ref, root) : undefined;
    for (const next of [referenced, anyOf, oneOf, allOf].flat()) if (isObject(next)) found.add(next);
  }
  return [...found];
}

function referent(ref: string, root: JsonObject): unknown {
  // Unlike `decodeURI`, this does not throw on a stray "%".
  const pointer = new URLSearchParams(`p=${ref.replace(/[+&]/g, encodeURIComponent)}`).get("p") ?? "";
  return ref === "#" ? root : fieldsAt(root, parsePath(pointer))[0]?.value;
}
