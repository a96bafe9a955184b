import { isObject } from "../../core/lib/json.ts";
import { Effort } from "../../core/models/catalog.ts";
import { PromptDetails } from "../../core/prompts/details.ts";
import { excerpt } from "../../core/prompts/text.ts";
import type { Conversion } from "./conversion.ts";
import type { Field } from "./field.ts";

/** Keys that only group other settings, in one tool or another. */
const GROUPS =
  /^(config|configuration|parameters|options|completion|executionsettings|default|outputconfig|metadata|additionalproperties)$/;
/** A bare id, or one after its provider, as in `anthropic/claude-sonnet-4-5`. */
const CLAUDE = /^(?:[\w-]+[/:])?(claude-[a-z\d-]+)$/;

/** Takes the settings under `holder`, however the tool spells them, and lists the others. `read` are keys to pass over. */
export function readSettings(conversion: Conversion, holder: Field, read: string[] = []): void {
  // A setting beats one of the same name inside a group, such as `metadata`.
  const fields = holder.children.sort((a, b) => Number(isObject(a.value)) - Number(isObject(b.value)));
  for (const field of fields) {
    if (read.includes(field.key) || field.isEmpty || take(conversion, field)) continue;
    // A connection's settings can hold a key, which must not reach a log.
    const isShown = typeof field.value !== "object" && !/key|secret|password|token$/i.test(field.key);
    leaveOut(conversion, field, isShown ? ` (${excerpt(JSON.stringify(field.value))})` : "");
  }
}

export function leaveOut(
  conversion: Conversion,
  { label, line, file }: Field,
  value = "",
  why = "a prompt has no such setting",
): void {
  conversion.warn(line, `"${label}"${value} is left out: ${why}.`, file);
}

function take(conversion: Conversion, field: Field): boolean {
  const { value, text } = field;
  const key = field.key.toLowerCase().replace(/[_-]/g, "");
  const set = (name: string, to: unknown): boolean => {
    if (to === undefined) leaveOut(conversion, field, "", `a prompt's "${name}" cannot take this value`);
    else if (conversion.fields[name] === undefined) conversion.fields[name] = to;
    else if (conversion.fields[name] !== to) leaveOut(conversion, field, "", `"${name}" is given twice`);
    return true;
  };
  if (isObject(value) && (GROUPS.test(key) || key === "model")) {
    readSettings(conversion, field);
    return true;
  }
  if (
    text &&
    /^(model|modelid|modelname)$|(^model\.id|configuration\.name)$/.test(
      /^(id|name)$/.test(key) ? field.label : key,
    )
  ) {
    const id = CLAUDE.exec(text)?.[1];
    if (!id)
      leaveOut(
        conversion,
        field,
        ` (${excerpt(text)})`,
        "it is no id of a Claude model, so the agent's model is used",
      );
    return !id || set("model", id);
  }
  if (/^max(output|completion)?tokens$/.test(key))
    return /^[1-9]\d{0,8}$/.test(String(value)) && set("maxTokens", Number(value));
  if (/^(reasoning)?effort$/.test(key)) return set("effort", Effort.safeParse(value).data);
  if (key === "description") return set("description", PromptDetails.shape.description.safeParse(value).data);
  if (key === "tags") return set("tags", PromptDetails.shape.tags.safeParse(value).data);
  if (key === "commitmessage") return set("note", PromptDetails.shape.note.safeParse(value).data);
  if (/^(responseformat|outputformat|format|jsonschema|schema)$/.test(key)) {
    const schema = schemaIn(conversion, field);
    return set("output", schema && { type: "object", schema });
  }
  if (!/^(tools|tooldefs|functions)$/.test(key) || !Array.isArray(value)) return false;
  return set(
    "tools",
    field.children.flatMap((tool) => toolOf(conversion, tool)),
  );
}

/** A JSON Schema, bare or in Anthropic's or OpenAI's wrapping. */
function schemaIn(conversion: Conversion, field: Field): unknown {
  if (!isObject(field.value)) return undefined;
  if (field.at("properties").value || field.at("items").value) return field.value;
  const inner = field.at(field.at("json_schema").isEmpty ? "schema" : "json_schema");
  const schema = schemaIn(conversion, inner);
  for (const other of field.children)
    if (schema && !["type", inner.key].includes(other.key)) leaveOut(conversion, other);
  return schema;
}

function toolOf(conversion: Conversion, field: Field): object[] {
  const tool = isObject(field.at("function").value) ? field.at("function") : field;
  const schema = ["input_schema", "inputSchema", "parameters"]
    .map((key) => tool.at(key))
    .find((one) => one.at("type").text === "object");
  const name = tool.at("name").text ?? field.text;
  if (name && schema) {
    const read = ["name", "description", "type", schema.key];
    for (const other of tool.children) if (!read.includes(other.key)) leaveOut(conversion, other);
    return [{ name, description: tool.at("description").text, inputSchema: schema.value }];
  }
  leaveOut(
    conversion,
    field,
    name && ` (${excerpt(name)})`,
    'the file has no JSON Schema for this tool. Add it under "tools"',
  );
  return [];
}
