import type { ValueUse } from "../text.ts";
import type { Binary, Node } from "./tree.ts";

/** What an operator needs of each side, given what is needed of its result. `zip == "01234"` needs text. */
export function operandUses(
  { operator: { value: symbol }, left, right }: Binary,
  need: ValueUse,
): [ValueUse, ValueUse] {
  if (symbol === "and" || symbol === "or") return [need, need];
  const withText = symbol === "~" || (symbol !== "*" && symbol !== "%" && (isText(left) || isText(right)));
  if (symbol === "in" || symbol === "not in") return [withText ? "text" : "value", "contents"];
  return withText ? ["text", "text"] : ["value", "value"];
}

function isText(node: Node): boolean {
  const isList = node.type === "ArrayLiteral" || node.type === "TupleLiteral";
  return isList ? node.value.length > 0 && node.value.every(isText) : node.type === "StringLiteral";
}
