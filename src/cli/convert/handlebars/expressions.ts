import { type Conversion, literal } from "../conversion.ts";

/** A variable or a loop's item, and then the keys that lead into it. */
export type Path = string[];

/** What names mean inside one block of a template. */
export interface Frame {
  /** What `this` is, then `..`, then `../..`. The input itself is the empty path. */
  contexts: Path[];
  /** Block parameters, and `@index`, `@key`, `@first` and `@last`. */
  names: Map<string, Path>;
  /** Paths that are sure to have a value here, joined by dots. */
  defined: Set<string>;
}

/** A template that is being converted. */
export interface Template {
  conversion: Conversion;
  lines: string[];
  /** Its first line, in the file. */
  firstLine: number;
  /** Every word in it, any of which may be a variable. */
  words: Set<string>;
  /** The JSON Schemas of its variables, where the file declares them. */
  inputs: Record<string, { type?: unknown }>;
  /** Variables that a call may leave out. */
  optional: Set<string>;
}

/** Ends the conversion of one tag. The remark quotes the tag, and then this message. */
export class Unsupported extends Error {}

export const LEFT_TO_CODE = "Work it out in your code, and pass the result as a variable.";

export function lineOf({ firstLine }: Template, node: hbs.AST.Node): number {
  return firstLine + node.loc.start.line - 1;
}

/** The path that an expression such as `../user.name` or `@index` stands for. */
export function resolve(template: Template, node: hbs.AST.Expression, frame: Frame): Path {
  if (node.type !== "PathExpression") throw new Unsupported(`calls a helper. ${LEFT_TO_CODE}`);
  const { data, depth, parts, original } = node as hbs.AST.PathExpression;
  const [first = "", ...rest] = parts;
  const named = depth === 0 && !/^(this\b|\.)/.test(original) && frame.names.get(data ? `@${first}` : first);
  // A path from a loop or a block starts with a name that is Jinja's already.
  if (named) return [...named, ...rest];
  const context = data ? undefined : frame.contexts[depth];
  if (context?.length) return [...context, ...parts];
  if (data ? first !== "root" : !context)
    throw new Unsupported(`reads ${original}, which a prompt does not have. Pass it as a variable.`);

  const [root, ...keys] = data ? rest : parts;
  if (root === undefined) throw new Unsupported("uses the whole input. Name a variable.");
  const name = template.conversion.nameFor(root, lineOf(template, node));
  if (template.optional.has(root)) template.optional.add(name);
  return [name, ...keys];
}

/** Jinja for the value at a path. With `otherwise`, it gives that where the value or any of its parents is missing. */
export function valueAt(template: Template, path: Path, frame: Frame, otherwise?: string): string {
  const { conversion } = template;
  const [root = "", ...keys] = path;
  const key = keys.at(-1);
  const needsDefault = otherwise !== undefined && root !== "loop" && !frame.defined.has(path.join("."));
  const fallback = needsDefault ? ` | default(${otherwise})` : "";
  if (key === undefined) return conversion.defaults.has(root) ? conversion.variable(root) : root + fallback;
  const parent = valueAt(template, path.slice(0, -1), frame, otherwise && (key === "length" ? "[]" : "{}"));
  if (key === "length") return `${parent} | length`;
  const step = /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${/^\d+$/.test(key) ? key : literal(key)}]`;
  const endsInFilter = parent.includes("|") && parent.endsWith(")");
  return (endsInFilter ? `(${parent})` : parent) + step + fallback;
}

/** `a.b` has the prefixes `a` and `a.b`. */
export function prefixesOf(path: Path): Path[] {
  return path.map((_, at) => path.slice(0, at + 1));
}

/** The tests under which a path has a value. They also make its variable optional. */
export function definedTests(template: Template, path: Path, frame: Frame): string[] {
  if (path[0] === "loop") return [];
  const isSure = (name: string): boolean => frame.defined.has(name) || template.conversion.defaults.has(name);
  return prefixesOf(path)
    .filter((prefix) => !isSure(prefix.join(".")) && !(prefix.length > 1 && prefix.at(-1) === "length"))
    .map((prefix) => `${valueAt(template, prefix, frame)} is defined`);
}

/** A condition that is false, and no error, where the value is missing. */
export function condition(template: Template, path: Path, frame: Frame): string {
  return [...definedTests(template, path, frame), valueAt(template, path, frame)].join(" and ");
}

/** A helper's argument, which is a literal or a path. */
export function argument(template: Template, node: hbs.AST.Expression, frame: Frame): string {
  return node.type.endsWith("Literal")
    ? literal(Object(node).value)
    : valueAt(template, resolve(template, node, frame), frame, "none");
}
