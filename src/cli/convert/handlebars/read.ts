import Handlebars from "handlebars";
import { messageOf } from "../../../core/errors.ts";
import { excerpt } from "../../../core/prompts/text.ts";
import type { Conversion } from "../conversion.ts";
import { type Frame, lineOf, type Template } from "./expressions.ts";
import { helperOf, statementsOf, toJinja } from "./tags.ts";

interface InputSchema {
  properties?: Template["inputs"];
  required?: string[];
}

/** The start of a block that tests or opens a variable, as in `{{#if user.name}}`. */
const TESTED_VARIABLE = /(?:#|else )(?:if|unless|with|each)\s+(\w+)[\w.]*(?:\s+as\b|\s*~?\}\})/g;

/** Writes a Dotprompt template as Jinja turns. Handlebars has already applied its rules on white space to the tree. */
export function readHandlebars(
  conversion: Conversion,
  text: string,
  firstLine: number,
  schema: InputSchema,
): void {
  const inputs = schema.properties ?? {};
  const optional = new Set(Object.keys(inputs).filter((name) => !schema.required?.includes(name)));
  // A variable that is tested anywhere may be missing everywhere.
  for (const [, name = ""] of text.matchAll(TESTED_VARIABLE)) optional.add(name);
  const words = new Set(text.match(/\w+/g));
  const template: Template = { conversion, lines: text.split("\n"), firstLine, words, inputs, optional };

  const top: Frame = { contexts: [[]], names: new Map(), defined: new Set() };
  // A comment alone would make a turn, so comments wait for the next text.
  let comments = "";
  for (const node of statementsOf(parse(template, text))) {
    const line = lineOf(template, node);
    const tag = node.type === "MustacheStatement" ? node : undefined;
    if (tag && helperOf(tag) === "role" && tag.params[0]?.type === "StringLiteral") {
      conversion.startTurn(Object(tag.params[0]).value, line);
    } else if (tag && helperOf(tag) === "history") {
      conversion.history("{{history}}, after which Dotprompt gives the turn to the model,", line);
      conversion.startTurn("model", line);
    } else if (node.type === "CommentStatement") {
      comments += toJinja(template, node, top);
    } else {
      const jinja = toJinja(template, node, top);
      const isText = /\S/.test(jinja);
      conversion.write(isText ? afterComments(conversion, comments, jinja) : jinja, line);
      if (isText) comments = "";
    }
  }
}

/** Comments that open a turn get a line of their own, and `-#}` keeps its line end out of the text. */
function afterComments({ turns }: Conversion, comments: string, jinja: string): string {
  const opensTurn = comments && !turns.at(-1)?.text.trim();
  return opensTurn ? `${comments.slice(0, -2)}-#}\n${jinja.trimStart()}` : comments + jinja;
}

function parse({ conversion, lines, firstLine }: Template, text: string): hbs.AST.Program | undefined {
  try {
    return Handlebars.parse(text);
  } catch (error) {
    const message = messageOf(error);
    const line = Number(Object(error).lineNumber ?? /line (\d+)/.exec(message)?.[1] ?? 1);
    const near = excerpt(lines[line - 1]?.trim() ?? "");
    conversion.stop(
      firstLine + line - 1,
      `Handlebars cannot parse "${near}": ${message.split("\n").at(-1)}.`,
    );
    return undefined;
  }
}
