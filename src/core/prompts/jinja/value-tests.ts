// The library's parser has no test that takes a value, such as `x is eq 12`. Its tokens are rewritten as a call
// of a filter, `x | (is eq)(12)`, which binds just as tightly, and that is compiled as the comparison `x == 12`.

import type { tokenize } from "@huggingface/jinja";
import type { Node } from "./tree.ts";

type Token = ReturnType<typeof tokenize>[number];

/** The operator that each test stands for. */
export const VALUE_TESTS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    eq: "==",
    equalto: "==",
    ne: "!=",
    lt: "<",
    lessthan: "<",
    le: "<=",
    gt: ">",
    greaterthan: ">",
    ge: ">=",
    in: "in",
    divisibleby: "divisibleby",
  }),
);

export function withTestsAsFilters(tokens: Token[]): Token[] {
  const result = [...tokens];
  const wordAt = (at: number): string => (result[at]?.type === "Identifier" && result[at].value) || "";
  for (let at = result.length - 1; at > 0; at--) {
    if (wordAt(at) !== "is") continue;
    const name = wordAt(at + 1) === "not" ? at + 2 : at + 1;
    if (!VALUE_TESTS.has(wordAt(name))) continue;
    if (result[name + 1]?.type !== "OpenParen") {
      result.splice(endOfOperand(result, name + 1), 0, { type: "CloseParen", value: ")" });
      result.splice(name + 1, 0, { type: "OpenParen", value: "(" });
    }
    const value = `${name === at + 2 ? "is not" : "is"} ${wordAt(name)}`;
    result.splice(at, name + 1 - at, { type: "Pipe", value: "|" }, { type: "Identifier", value });
  }
  return result;
}

/** An operand is a name, a literal or something in brackets, with any `.name`, `[key]` or call after it. */
function endOfOperand(tokens: Token[], start: number): number {
  let depth = 0;
  for (let at = start; at < tokens.length; at++) {
    const [before, type = ""] = [tokens[at - 1]?.type, tokens[at]?.type];
    const goesOn = at === start || depth > 0 || before === "Dot" || /^(Dot|OpenParen|OpenSquare)/.test(type);
    if (!goesOn) return at;
    depth += Number(type.startsWith("Open")) - Number(type.startsWith("Close"));
  }
  return tokens.length;
}

/** The comparison that a filter from `withTestsAsFilters` stands for. Undefined for any other filter. */
export function comparisonFor(left: Node, filter: Node): Node | undefined {
  if (filter.type !== "CallExpression" || filter.callee.type !== "Identifier") return undefined;
  const [, negated, name = ""] = /^is (not )?(\w+)$/.exec(filter.callee.value) ?? [];
  const [value, [right, extra]] = [VALUE_TESTS.get(name), filter.args];
  if (!value || !right || extra) return undefined;
  const comparison: Node = { type: "BinaryExpression", operator: { value }, left, right };
  return negated ? { type: "UnaryExpression", operator: { value: "not" }, argument: comparison } : comparison;
}
