import Handlebars from "handlebars";
import { messageOf } from "../../core/errors.ts";
import { excerpt } from "../../core/prompts/text.ts";
import { type Conversion, literal, plain } from "./conversion.ts";

type Node =
  | hbs.AST.ContentStatement
  | hbs.AST.CommentStatement
  | hbs.AST.MustacheStatement
  | hbs.AST.BlockStatement
  | hbs.AST.PartialStatement;
type Call = hbs.AST.MustacheStatement | hbs.AST.BlockStatement;

/** A variable or a loop's item, and then the keys that lead into it. */
type Path = string[];

/** What names mean at one place in a template. */
interface Scope {
  /** `this`, and then each `..`. The input itself is the empty path. */
  contexts: Path[];
  /** Block parameters and `@index` and its kin. */
  names: Map<string, Path>;
  /** Paths that are sure to have a value here. */
  defined: Set<string>;
}

interface InputSchema {
  properties?: Record<string, { type?: unknown }>;
  required?: string[];
}

/** Ends the conversion of one tag. Its message follows the tag. */
class Unsupported extends Error {}

const LEFT_TO_CODE = "Work it out in your code, and pass the result as a variable.";
const HELPERS = new Map([
  ["media", "adds an image or a file, and a turn holds only text. Remove it, and send that with the call."],
  ["section", "marks a place for Genkit to fill. Remove it."],
  [
    "role",
    'must be {{role "name"}}, outside any block: a prompt\'s turns are fixed, and Dotprompt itself drops the text inside {{#role}}.',
  ],
  ["history", "must be outside any block."],
]);

/** Writes a Dotprompt template as Jinja turns. Handlebars has already applied its rules on white space to the tree. */
export function readHandlebars(
  conversion: Conversion,
  template: string,
  firstLine: number,
  input: InputSchema,
): void {
  const lines = template.split("\n");
  const optional = new Set(
    Object.keys(input.properties ?? {}).filter((name) => !input.required?.includes(name)),
  );
  // A variable that is tested anywhere may be missing everywhere.
  for (const [, name = ""] of template.matchAll(
    /(?:#|else )(?:if|unless|with|each)\s+(\w+)[\w.]*(?:\s+as\b|\s*~?\}\})/g,
  ))
    optional.add(name);
  const words = new Set(template.match(/\w+/g));

  function resolve(node: hbs.AST.Expression, scope: Scope): Path {
    if (node.type !== "PathExpression") throw new Unsupported(`calls a helper. ${LEFT_TO_CODE}`);
    const { data, depth, parts, original } = node as hbs.AST.PathExpression;
    const [first = "", ...rest] = parts;
    const named =
      depth === 0 && !/^(this\b|\.)/.test(original) && scope.names.get(data ? `@${first}` : first);
    const path = named
      ? [...named, ...rest]
      : data
        ? first === "root" && rest
        : scope.contexts[depth]?.concat(parts);
    if (!path)
      throw new Unsupported(`reads ${original}, which a prompt does not have. Pass it as a variable.`);
    const [root, ...keys] = path;
    if (root === undefined) throw new Unsupported("uses the whole input. Name a variable.");
    // A path from a loop or a block starts with a name that is Jinja's already.
    if (named || (!data && scope.contexts[depth]?.length)) return path;
    const name = conversion.nameFor(root, firstLine + node.loc.start.line - 1);
    if (optional.has(root)) optional.add(name);
    return [name, ...keys];
  }

  /** With `otherwise`, a value that is missing, at any step, is that. */
  function read(path: Path, scope: Scope, otherwise?: string): string {
    const [root = "", ...keys] = path;
    const key = keys.at(-1);
    const needsDefault = otherwise !== undefined && root !== "loop" && !scope.defined.has(path.join("."));
    if (key === undefined && conversion.defaults.has(root)) return conversion.variable(root);
    if (key === undefined) return needsDefault ? `${root} | default(${otherwise})` : root;
    const parent = read(path.slice(0, -1), scope, otherwise && (key === "length" ? "[]" : "{}"));
    if (key === "length") return `${parent} | length`;
    const step = /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${/^\d+$/.test(key) ? key : literal(key)}]`;
    return `${parent.includes("|") && parent.endsWith(")") ? `(${parent})` : parent}${step}${needsDefault ? ` | default(${otherwise})` : ""}`;
  }

  /** The tests under which a path has a value. They also make its variable optional. */
  function guards(path: Path, scope: Scope): string[] {
    if (path[0] === "loop") return [];
    const steps = path.map((_, at) => path.slice(0, at + 1));
    const unsure = steps.filter(
      (step) => !scope.defined.has(step.join(".")) && !conversion.defaults.has(step.join(".")),
    );
    return unsure.flatMap((step) =>
      step.length > 1 && step.at(-1) === "length" ? [] : `${read(step, scope)} is defined`,
    );
  }

  function condition(path: Path, scope: Scope): string {
    return [...guards(path, scope), read(path, scope)].join(" and ");
  }

  function value(node: hbs.AST.Expression, scope: Scope): string {
    return node.type.endsWith("Literal")
      ? literal(Object(node).value)
      : read(resolve(node, scope), scope, "none");
  }

  function print(node: hbs.AST.MustacheStatement, scope: Scope): string {
    const [argument] = node.params;
    if (helperOf(node) === "json" && argument) {
      const indent = node.hash?.pairs.find(({ key }) => key === "indent");
      return `{{ ${read(resolve(argument, scope), scope)} | tojson${indent ? `(${value(indent.value, scope)})` : ""} }}`;
    }
    if (argument || node.hash || helperOf(node) === "history") throw unsupported(node);
    const path = resolve(node.path, scope);
    const [root = ""] = path;
    // JavaScript prints a list with commas between its items.
    if (path.length === 1 && [input.properties?.[root]?.type].flat().includes("array"))
      return `{{ ${read(path, scope, optional.has(root) ? "[]" : undefined)} | join(",") }}`;
    const tests = path.length > 1 && path.at(-1) === "length" ? guards(path, scope) : [];
    if (tests.length > 0) return `{{ ${read(path, scope)} if ${tests.join(" and ")} else "" }}`;
    const known = optional.has(root) ? scope : { ...scope, defined: new Set(scope.defined).add(root) };
    return `{{ ${read(path, known, '""')} }}`;
  }

  function block(node: hbs.AST.BlockStatement, scope: Scope): string {
    const helper = helperOf(node);
    const [first, second] = node.params;
    const branches = (open: string, within: Scope, close = "endif", outside = scope): string =>
      `{% ${open} %}${program(node.program, within)}${node.inverse ? `{% else %}${program(node.inverse, outside)}` : ""}{% ${close} %}`;
    if (first && second && (helper === "ifEquals" || helper === "unlessEquals"))
      return branches(
        `if ${value(first, scope)} ${helper === "ifEquals" ? "==" : "!="} ${value(second, scope)}`,
        scope,
      );
    if (!first || second || node.hash || !["if", "unless", "with", "each"].includes(helper))
      throw unsupported(node);

    const path = resolve(first, scope);
    const sure = {
      ...scope,
      defined: new Set([...scope.defined, ...path.map((_, at) => path.slice(0, at + 1).join("."))]),
    };
    if (helper === "if") return branches(`if ${condition(path, scope)}`, sure);
    if (helper === "unless") return branches(`if not (${condition(path, scope)})`, scope, "endif", sure);
    const [itemName = "", indexName = ""] = node.program.blockParams ?? [];
    const names = new Map(scope.names);
    if (helper === "with")
      return branches(`if ${condition(path, scope)}`, {
        ...sure,
        contexts: [path, ...scope.contexts],
        names: names.set(itemName, path),
      });

    const item = freshName("item", scope);
    const types = [input.properties?.[path.join(".")]?.type].flat();
    const isMap =
      types.includes("object") ||
      node.program.body.some(
        (child) => child.type !== "BlockStatement" && JSON.stringify(child).includes('"original":"@key"'),
      );
    if (!isMap && !types.includes("array"))
      conversion.warn(
        firstLine + node.loc.start.line - 1,
        `"${Object(first).original}" is taken to be a list. If it is an object, loop over its .values(), or the loop gives its keys.`,
      );
    const key = isMap ? freshName("key", scope) : undefined;
    names
      .set(itemName, [item])
      .set("@index", ["loop", "index0"])
      .set("@first", ["loop", "first"])
      .set("@last", ["loop", "last"]);
    if (key) names.set("@key", [key]);
    else names.delete("@key");
    names.set(indexName, key ? [key] : ["loop", "index0"]);
    const within = {
      ...sure,
      contexts: [[item], ...scope.contexts],
      names,
      defined: sure.defined.add(item).add(key ?? item),
    };
    const open = key
      ? `for ${key}, ${item} in ${read(path, scope, "{}")} | items`
      : `for ${item} in ${read(path, scope, "[]")}`;
    return branches(open, within, "endfor");
  }

  /** A loop's own name, which hides no variable and no outer loop's. */
  function freshName(stem: string, { defined }: Scope): string {
    let name = stem;
    for (let count = 2; words.has(name) || defined.has(name); count++) name = `${stem}${count}`;
    return name;
  }

  function statement(node: Node, scope: Scope): string {
    try {
      if (node.type === "ContentStatement") return plain(node.value);
      if (node.type === "CommentStatement")
        return `{#${node.value.replaceAll("#}", "# }").replace(/^-|-$/g, " $& ")}#}`;
      if (node.type === "MustacheStatement") return print(node, scope);
      if (node.type === "BlockStatement") return block(node, scope);
      throw new Unsupported('is a partial. Paste its text in or, for system text, list it under "includes".');
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      const { line, column } = node.loc.start;
      const tag = lines[line - 1]?.slice(column).replace(/\}\}.*/, "}}") ?? "";
      conversion.stop(firstLine + line - 1, `${excerpt(tag)} ${error.message}`);
      return "";
    }
  }

  function program(body: hbs.AST.Program | undefined, scope: Scope): string {
    return nodesOf(body)
      .map((node) => statement(node, scope))
      .join("");
  }

  const top: Scope = { contexts: [[]], names: new Map(), defined: new Set() };
  let comments = "";
  for (const node of nodesOf(parse(conversion, template, firstLine))) {
    const line = firstLine + node.loc.start.line - 1;
    const call = node.type === "MustacheStatement" ? node : undefined;
    if (call && helperOf(call) === "role" && call.params[0]?.type === "StringLiteral") {
      conversion.startTurn(Object(call.params[0]).value, line);
    } else if (call && helperOf(call) === "history") {
      conversion.history("{{history}}, after which Dotprompt gives the turn to the model,", line);
      conversion.startTurn("model", line);
    } else if (node.type === "CommentStatement") {
      // Alone it would make a turn, so it waits for text.
      comments += statement(node, top);
    } else {
      const jinja = statement(node, top);
      const isText = /\S/.test(jinja);
      const isFirst = !conversion.turns.at(-1)?.text.trim();
      conversion.write(
        isText && comments
          ? isFirst
            ? `${comments.slice(0, -2)}-#}\n${jinja.trimStart()}`
            : comments + jinja
          : jinja,
        line,
      );
      if (isText) comments = "";
    }
  }
}

function parse(conversion: Conversion, template: string, firstLine: number): hbs.AST.Program | undefined {
  try {
    return Handlebars.parse(template);
  } catch (error) {
    const message = messageOf(error);
    const line = Number(Object(error).lineNumber ?? /line (\d+)/.exec(message)?.[1] ?? 1);
    const near = excerpt(template.split("\n")[line - 1]?.trim() ?? "");
    conversion.stop(
      firstLine + line - 1,
      `Handlebars cannot parse "${near}": ${message.split("\n").at(-1)}.`,
    );
    return undefined;
  }
}

/** The library types a program's statements too loosely to tell apart. */
function nodesOf(program: hbs.AST.Program | undefined): Node[] {
  return (program?.body ?? []) as Node[];
}

function helperOf({ path }: Call): string {
  return String(Object(path).original);
}

function unsupported(node: Call): Unsupported {
  return new Unsupported(
    HELPERS.get(helperOf(node)) ??
      `uses "${helperOf(node)}" in a way that Jinja here has no match for. ${LEFT_TO_CODE}`,
  );
}
