import { isObject, type JsonObject } from "../../core/lib/json.ts";
import { excerpt } from "../../core/prompts/text.ts";
import { Conversion, linesIn } from "./conversion.ts";
import { type Field, splitFrontMatter } from "./field.ts";
import { PROMPTY_ROLE } from "./format.ts";
import { withDefaults } from "./jinja-defaults.ts";
import { leaveOut, readSettings } from "./settings.ts";

/** Prompty's idiom for a conversation: a loop that prints each message's role and then its text. */
const HISTORY_LOOP =
  /\{%-?\s*for\s+(\w+)\s+in\s+([\w.]+)\s*-?%\}\s*\{\{\s*\1\.role\s*\}\}\s*:\s*\{\{\s*\1\.content\s*\}\}\s*\{%-?\s*endfor\s*-?%\}/g;
const KINDS = new Map([
  ["string", "string"],
  ["integer", "integer"],
  ["float", "number"],
  ["number", "number"],
  ["boolean", "boolean"],
  ["array", "array"],
  ["object", "object"],
]);

/** What is read of an output's property. */
const OUTPUT_KEYS = [
  "name",
  "kind",
  "type",
  "description",
  "enumValues",
  "enum",
  "items",
  "properties",
  "required",
];

/** The body is Jinja already, so it is only cut into turns. */
export function readPrompty(text: string, path: string, name: string): Conversion[] {
  const { head, body, line } = splitFrontMatter(text, path);
  const conversion = new Conversion(name);
  const inputs = propertiesOf(head.at("inputs").isEmpty ? head.at("inputSchema") : head.at("inputs"));
  const kinds = new Map<string, string | undefined>();
  for (const [key, input] of inputs) {
    kinds.set(key, kindOf(input));
    const value = isObject(input.value) ? input.at("default").value : input.value;
    if (value !== undefined && value !== null) conversion.defaults.set(key, value);
  }
  if (inputs[0])
    conversion.warn(inputs[0][1].line, "Of the inputs, only names and defaults are carried over.");
  readOutputs(conversion, head.at("outputs").isEmpty ? head.at("outputSchema") : head.at("outputs"));
  const template = head.at("template");
  if (/mustache|handlebars|liquid/i.test(JSON.stringify(template.value ?? "")) && /\{\{[#^&{>!]/.test(body))
    conversion.stop(
      template.line,
      "Only Prompty's Jinja is converted, and this file names another template language.",
    );
  readSettings(conversion, head, [
    "inputs",
    "inputSchema",
    "outputs",
    "outputSchema",
    "template",
    head.at("name").text === name ? "name" : "",
  ]);
  readBody(conversion, body, line, kinds);
  return [conversion];
}

function readBody(
  conversion: Conversion,
  body: string,
  firstLine: number,
  kinds: Map<string, string | undefined>,
): void {
  const loops = new Map<number, string>();
  const lines = body
    .replace(HISTORY_LOOP, (loop, _item, list: string, offset: number) => {
      loops.set(linesIn(body.slice(0, offset)), list);
      return "\n".repeat(linesIn(loop));
    })
    .split("\n");
  // Prompty takes text before any role as system text. With no role at all, that would leave nothing to answer.
  let role = PROMPTY_ROLE.test(body) ? "system" : "user";
  conversion.startTurn(role, firstLine);
  if (role === "user") conversion.warn(firstLine, "The text names no role, so it is the user's message.");
  let depth = 0;
  for (const [index, text] of lines.entries()) {
    const line = firstLine + index;
    const printed = [...text.matchAll(/\{\{\s*(\w+)\s*\}\}/g)].map(([, name = ""]) => name);
    const history = loops.get(index) ?? printed.find((name) => kinds.get(name) === "thread");
    const media =
      printed.find((name) => /^(image|audio|file)$/.test(kinds.get(name) ?? "")) ??
      /!\[[^\]]*\]\([^)]*\)/.exec(text)?.[0];
    const [, starts, attributes] = PROMPTY_ROLE.exec(text) ?? [];
    if (media)
      conversion.stop(
        line,
        `"${excerpt(media)}" is an image or a file, and a turn holds only text. Remove it, and send it with the call.`,
      );
    if ((depth > 0 && (starts || history)) || /^\s*\{\{[^{}]*role[^{}]*\}\}\s*:\s*$/.test(text)) {
      conversion.stop(
        line,
        "This role depends on a condition, a loop or a variable, and a prompt's turns are fixed. Move it out, or use a chat session.",
      );
    } else if (starts) {
      role = starts;
      conversion.startTurn(role, line + 1);
      if (attributes)
        conversion.warn(line, `${excerpt(attributes)} is left out: a turn has only a role and text.`);
    } else {
      if (history) {
        conversion.history(`The conversation "${history}"`, line);
        conversion.startTurn(role, line);
      }
      const kept = history
        ? text.replace(/\{\{\s*(\w+)\s*\}\}/g, (tag, name) => (name === history ? "" : tag))
        : text;
      conversion.write(`${kept}\n`, line);
    }
    depth +=
      (text.match(/\{%-?\s*(if|for)\b/g)?.length ?? 0) - (text.match(/\{%-?\s*end(if|for)\b/g)?.length ?? 0);
  }
  for (const turn of conversion.turns) turn.text = withDefaults(conversion, turn.text);
}

/** Prompty writes properties as a map or as a list with names, either of them perhaps under `properties`. */
function propertiesOf(holder: Field): [name: string, property: Field][] {
  const properties = holder.at("properties").isEmpty ? holder : holder.at("properties");
  const isList = Array.isArray(properties.value);
  return properties.children.map((field) => [isList ? String(field.at("name").value) : field.key, field]);
}

function kindOf(property: Field): string | undefined {
  return property.at("kind").text ?? property.at("type").text;
}

function readOutputs(conversion: Conversion, outputs: Field): void {
  if (outputs.isEmpty) return;
  function schemaOf(property: Field, type = KINDS.get(kindOf(property) ?? "")): JsonObject {
    const fields =
      type === "object" && (property === outputs || !property.at("properties").isEmpty)
        ? propertiesOf(property)
        : undefined;
    for (const other of property === outputs ? [] : property.children)
      if (!OUTPUT_KEYS.includes(other.key))
        leaveOut(conversion, other, "", 'add it to the schema under "output"');
    if (!type) leaveOut(conversion, property.at("kind"), "", "JSON Schema has no such type");
    return {
      type,
      description: property.at("description").text,
      enum: property.at("enumValues").value ?? property.at("enum").value,
      items: property.at("items").isEmpty ? undefined : schemaOf(property.at("items")),
      properties: fields && Object.fromEntries(fields.map(([name, field]) => [name, schemaOf(field)])),
      required: fields?.filter(([, field]) => field.at("required").value !== false).map(([name]) => name),
    };
  }
  conversion.fields.output = { type: "object", schema: schemaOf(outputs, "object") };
}
