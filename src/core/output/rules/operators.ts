import type { ASTNode } from "@marcbachmann/cel-js";
import { alternatives } from "../problem.ts";
import { optionsOf } from "../schema/fields.ts";
import { compose, guard, RuleError, type Translation } from "./translation.ts";

export function binary(
  operator: string,
  nodes: [ASTNode, ASTNode],
  [left, right]: [Translation, Translation],
): Translation {
  const [leftNode, rightNode] = nodes;
  const write = (operands: string[]): string => `(${operands.join(` ${operator} `)})`;
  if (operator === "||" || operator === "&&") return compose([left, right], "run.known", write);
  if (/^[<>]/.test(operator)) return compose([left, right], "run.ordered", write);
  if (/^[-+*/%]/.test(operator)) return arithmetic(left, operator, right);

  for (const literal of rightNode.op === "list" ? rightNode.args : [rightNode]) assertMember(literal, left);
  assertMember(leftNode, right);
  // Only a comparison with something written out tests for null. Between two values, a null leaves it open.
  const isBlankTest = nodes.some((node) => node.op === "value" && node.args === "");
  const onNull = isBlankTest ? "run.orBlank" : nodes.some(isLiteral) ? "" : "run.known";
  if (operator !== "in") return compose([guard(onNull, left), guard(onNull, right)], "run.weighed", write);
  // The library's own `in` fails on null and on mixed numbers. The outer list evaluates the left side once.
  const among = (sought: string, items: string, test: string): string =>
    `[${sought}].exists(sought, ${items}.exists(item, ${test}))`;
  return {
    typed: among(left.typed, right.typed, "item == sought"),
    guarded: among(
      guard(onNull, left).guarded,
      `run.each(${right.guarded}, 1)`,
      "run.weighed(item) == run.weighed(sought)",
    ),
  };
}

function arithmetic(left: Translation, operator: string, right: Translation): Translation {
  const [a, b] = [left, right].map(({ guarded, unrounded }) => `run.known(${unrounded ?? guarded})`);
  const unrounded = `calculate(${a}, "${operator}", ${b})`;
  // Two integers divide to a float: `deposit / total <= 0.1` must not be true of every deposit.
  const typed = `(${left.typed} ${operator} ${right.typed}${operator === "/" ? " * 1.0" : ""})`;
  return { typed, unrounded, guarded: `rounded(${unrounded})` };
}

function isLiteral(node: ASTNode): boolean {
  if (node.op === "list") return node.args.every(isLiteral);
  if (node.op === "map") return node.args.flat().every(isLiteral);
  return node.op === "-_" ? isLiteral(node.args) : node.op === "value";
}

/** A misspelt enum member would make a rule pass, or fail, for ever. */
function assertMember(literal: ASTNode, { schemas = [] }: Translation): void {
  const options = optionsOf(schemas).filter(({ type }) => type !== "null");
  if (literal.op !== "value" || typeof literal.args !== "string" || options.length === 0) return;
  if (options.some((option) => !option.enum || option.enum.includes(literal.args))) return;
  const members = options.flatMap((option) => option.enum).map((value) => JSON.stringify(value));
  throw new RuleError(`The field can never be "${literal.args}". It is ${alternatives(members)}.`);
}
