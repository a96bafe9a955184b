import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { decodeXML } from "entities";
import { excerpt } from "../../core/prompts/text.ts";
import { readText } from "../../library/registry/folder.ts";
import { Conversion, linesIn, plain } from "./conversion.ts";
import { type Field, parseFields } from "./field.ts";
import { readSettings } from "./settings.ts";

/** A block runs from the last `{{` of a run of braces to the nearest `}}`. */
const TOKEN =
  /(\{\{(?!\{)\s*(?:"[^"]*"\s*|'[^']*'\s*|(?:(?!\{\{)[\s\S])*?)\}\}|<message\s+role=["']\w+["'][^<>]*>|<\/message>)/;

/** A YAML function, or a template alone, which as `skprompt.txt` has its name from its folder and a `config.json` beside it. */
export async function readSemanticKernel(text: string, path: string, name: string): Promise<Conversion[]> {
  const isInPlugin = /^skprompt\.txt$/i.test(basename(path));
  const conversion = new Conversion(isInPlugin ? basename(dirname(resolve(path))) : name);
  const config = join(dirname(path), "config.json");
  if (isInPlugin && existsSync(config))
    readConfig(conversion, parseFields(await readText(config), config, { beside: true }));
  if (isInPlugin || !/^template:/m.test(text)) readTemplate(conversion, text, 1);
  else {
    const root = parseFields(text, path);
    readConfig(conversion, root);
    readTemplate(conversion, root.at("template").text ?? "", root.at("template").line + 1);
  }
  return [conversion];
}

function readConfig(conversion: Conversion, root: Field): void {
  conversion.name = root.at("name").text ?? conversion.name;
  const format = root.at("template_format");
  if (format.text && format.text !== "semantic-kernel")
    conversion.stop(
      format.line,
      `Only Semantic Kernel's own template format is converted, and this is "${format.text}".`,
    );
  const inputs = [...root.at("input_variables").children, ...root.at("input").at("parameters").children];
  for (const input of inputs) {
    const isOptional = input.at("is_required").value === false;
    const value =
      input.at("default").value ?? input.at("defaultValue").value ?? (isOptional ? "" : undefined);
    if (value !== undefined && (value !== "" || input.at("is_required").value !== true))
      conversion.defaults.set(String(input.at("name").value).toLowerCase(), value);
  }
  if (inputs[0])
    conversion.warn(inputs[0].line, "Of the inputs, only names and defaults are carried over.", root.file);
  readSettings(conversion, root, [
    "name",
    "schema",
    "type",
    "template",
    "template_format",
    "input_variables",
    "input",
  ]);
}

function readTemplate(conversion: Conversion, template: string, firstLine: number): void {
  const hasRoles = /<message\s+role=/.test(template);
  // Semantic Kernel ignores the case of a name, so each takes its first spelling.
  const names = new Map<string, string>();
  let line = firstLine;
  let inMessage = false;

  function variable(written: string): string {
    const key = written.toLowerCase();
    const first = names.get(key) ?? written;
    names.set(key, first);
    const name = conversion.nameFor(first, line);
    if (first !== written) conversion.warn(line, `The variable "${written}" is now "${name}".`);
    conversion.copyDefault(key, name);
    return `{{ ${conversion.variable(name)} }}`;
  }
  function toJinja(piece: string, isToken: boolean): string {
    if (!isToken || !piece.startsWith("{{")) return plain(hasRoles ? decodeXML(piece) : piece);
    const code = piece.slice(2, -2).trim();
    if (/^\$\w+$/.test(code)) return variable(code.slice(1));
    if (/^(["']).*\1$/s.test(code)) return plain(code.slice(1, -1).replace(/\\(["'\\])/g, "$1"));
    if (code)
      conversion.stop(
        line,
        `{{${excerpt(code)}}} calls a function. Call it in your code, and pass the result as a variable.`,
      );
    return plain(piece);
  }

  for (const [index, piece] of template.split(TOKEN).entries()) {
    const isToken = index % 2 === 1;
    if (hasRoles && isToken && piece.startsWith("<")) {
      const [, role, attributes] = /role=["'](\w+)["']\s*([^>]*)/.exec(piece) ?? [];
      if (role) conversion.startTurn(role, line);
      if (attributes)
        conversion.warn(line, `${excerpt(attributes)} is left out: a turn has only a role and text.`);
      inMessage = role !== undefined;
    } else if (hasRoles && !inMessage) {
      if (isToken && /^\{\{\s*\$\w*history\s*\}\}$/i.test(piece)) conversion.history(piece, line);
      else if (piece.trim())
        conversion.stop(line, `"${excerpt(piece.trim())}" is outside any <message>. Move it into one.`);
    } else {
      if (hasRoles && /<(image|audio|text)>|<!\[CDATA\[/.test(piece))
        conversion.stop(
          line,
          "A turn holds plain text, with no <text>, <image>, <audio> or CDATA. Remove those.",
        );
      conversion.write(toJinja(piece, isToken), line);
    }
    line += linesIn(piece);
  }
}
