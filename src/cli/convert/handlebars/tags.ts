import { excerpt } from "../../../core/prompts/text.ts";
import { plain } from "../conversion.ts";
import {
  argument,
  condition,
  definedTests,
  type Frame,
  LEFT_TO_CODE,
  lineOf,
  type Path,
  prefixesOf,
  resolve,
  type Template,
  Unsupported,
  valueAt,
} from "./expressions.ts";

export type Statement =
  | hbs.AST.ContentStatement
  | hbs.AST.CommentStatement
  | hbs.AST.MustacheStatement
  | hbs.AST.BlockStatement
  | hbs.AST.PartialStatement;
type Tag = hbs.AST.MustacheStatement | hbs.AST.BlockStatement;

const WHY_UNSUPPORTED = new Map([
  ["media", "adds an image or a file, and a turn holds only text. Remove it, and send that with the call."],
  ["section", "marks a place for Genkit to fill. Remove it."],
  [
    "role",
    'must be {{role "name"}}, outside any block: a prompt\'s turns are fixed, and Dotprompt itself drops the text inside {{#role}}.',
  ],
  ["history", "must be outside any block."],
]);

/** A statement as Jinja. One that has no match in Jinja stops the conversion, and gives nothing. */
export function toJinja(template: Template, node: Statement, frame: Frame): string {
  try {
    if (node.type === "ContentStatement") return plain(node.value);
    if (node.type === "CommentStatement")
      return `{#${node.value.replaceAll("#}", "# }").replace(/^-|-$/g, " $& ")}#}`;
    if (node.type === "MustacheStatement") return print(template, node, frame);
    if (node.type === "BlockStatement") return block(template, node, frame);
    throw new Unsupported('is a partial. Paste its text in or, for system text, list it under "includes".');
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const { line, column } = node.loc.start;
    const tag = template.lines[line - 1]?.slice(column).replace(/\}\}.*/, "}}") ?? "";
    template.conversion.stop(lineOf(template, node), `${excerpt(tag)} ${error.message}`);
    return "";
  }
}

function print(template: Template, node: hbs.AST.MustacheStatement, frame: Frame): string {
  const [first] = node.params;
  if (helperOf(node) === "json" && first) {
    const indent = node.hash?.pairs.find(({ key }) => key === "indent");
    const value = valueAt(template, resolve(template, first, frame), frame);
    return `{{ ${value} | tojson${indent ? `(${argument(template, indent.value, frame)})` : ""} }}`;
  }
  if (first || node.hash || helperOf(node) === "history") throw unsupported(node);
  const path = resolve(template, node.path, frame);
  const [root = ""] = path;
  const isOptional = template.optional.has(root);
  // JavaScript prints a list with commas between its items.
  if (typesOf(template, path).includes("array"))
    return `{{ ${valueAt(template, path, frame, isOptional ? "[]" : undefined)} | join(",") }}`;
  const tests = path.length > 1 && path.at(-1) === "length" ? definedTests(template, path, frame) : [];
  if (tests.length > 0) return `{{ ${valueAt(template, path, frame)} if ${tests.join(" and ")} else "" }}`;
  return `{{ ${valueAt(template, path, isOptional ? frame : withDefined(frame, [root]), '""')} }}`;
}

function block(template: Template, node: hbs.AST.BlockStatement, frame: Frame): string {
  const helper = helperOf(node);
  const [first, second] = node.params;
  const body = (program: hbs.AST.Program, inner: Frame): string =>
    statementsOf(program)
      .map((child) => toJinja(template, child, inner))
      .join("");
  const branches = (open: string, inBody: Frame, close = "endif", inElse = frame): string =>
    `{% ${open} %}${body(node.program, inBody)}${node.inverse ? `{% else %}${body(node.inverse, inElse)}` : ""}{% ${close} %}`;

  if (first && second && (helper === "ifEquals" || helper === "unlessEquals")) {
    const operator = helper === "ifEquals" ? "==" : "!=";
    return branches(
      `if ${argument(template, first, frame)} ${operator} ${argument(template, second, frame)}`,
      frame,
    );
  }
  if (!first || second || node.hash || !["if", "unless", "with", "each"].includes(helper))
    throw unsupported(node);

  const path = resolve(template, first, frame);
  if (helper === "each") return branches(...loop(template, node, path, frame), "endfor");
  const test = condition(template, path, frame);
  const whenTrue = withDefined(frame, path);
  if (helper === "if") return branches(`if ${test}`, whenTrue);
  if (helper === "unless") return branches(`if not (${test})`, frame, "endif", whenTrue);
  const [alias = ""] = node.program?.blockParams ?? [];
  const names = new Map(frame.names).set(alias, path);
  return branches(`if ${test}`, { ...whenTrue, contexts: [path, ...frame.contexts], names });
}

function loop(
  template: Template,
  node: hbs.AST.BlockStatement,
  path: Path,
  frame: Frame,
): [open: string, inBody: Frame] {
  const types = typesOf(template, path);
  const usesKey = statementsOf(node.program).some(
    (child) => child.type !== "BlockStatement" && JSON.stringify(child).includes('"original":"@key"'),
  );
  const isMap = types.includes("object") || usesKey;
  if (!isMap && !types.includes("array"))
    template.conversion.warn(
      lineOf(template, node),
      `"${Object(node.params[0]).original}" is taken to be a list. If it is an object, loop over its .values(), or the loop gives its keys.`,
    );

  const item = freshName(template, "item", frame);
  const key = isMap ? freshName(template, "key", frame) : undefined;
  const [itemAlias = "", indexAlias = ""] = node.program?.blockParams ?? [];
  const names = new Map(frame.names)
    .set(itemAlias, [item])
    .set(indexAlias, key ? [key] : ["loop", "index0"])
    .set("@index", ["loop", "index0"])
    .set("@first", ["loop", "first"])
    .set("@last", ["loop", "last"]);
  if (key) names.set("@key", [key]);
  else names.delete("@key");
  const defined = withDefined(frame, path)
    .defined.add(item)
    .add(key ?? item);
  const open = key
    ? `for ${key}, ${item} in ${valueAt(template, path, frame, "{}")} | items`
    : `for ${item} in ${valueAt(template, path, frame, "[]")}`;
  return [open, { contexts: [[item], ...frame.contexts], names, defined }];
}

/** A loop's own name, which hides no variable and no outer loop's. */
function freshName({ words }: Template, stem: string, { defined }: Frame): string {
  let name = stem;
  for (let count = 2; words.has(name) || defined.has(name); count++) name = `${stem}${count}`;
  return name;
}

function withDefined(frame: Frame, path: Path): Frame {
  const prefixes = prefixesOf(path).map((prefix) => prefix.join("."));
  return { ...frame, defined: new Set([...frame.defined, ...prefixes]) };
}

/** The types that the input schema gives a variable. It says nothing of a longer path. */
function typesOf({ inputs }: Template, path: Path): unknown[] {
  return [inputs[path.join(".")]?.type].flat();
}

/** The library types a program's statements too loosely to tell apart. */
export function statementsOf(program: hbs.AST.Program | undefined): Statement[] {
  return (program?.body ?? []) as Statement[];
}

export function helperOf({ path }: Tag): string {
  return String(Object(path).original);
}

function unsupported(node: Tag): Unsupported {
  return new Unsupported(
    WHY_UNSUPPORTED.get(helperOf(node)) ??
      `uses "${helperOf(node)}" in a way that Jinja here has no match for. ${LEFT_TO_CODE}`,
  );
}
