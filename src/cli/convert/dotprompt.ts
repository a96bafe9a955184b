import { picoschema } from "dotprompt";
import { messageOf } from "../../core/errors.ts";
import { Conversion } from "./conversion.ts";
import { type Field, splitFrontMatter } from "./field.ts";
import { readHandlebars } from "./handlebars/read.ts";
import { leaveOut, readSettings } from "./settings.ts";

export async function readDotprompt(text: string, path: string, name: string): Promise<Conversion[]> {
  const { head, body, line } = splitFrontMatter(text, path);
  const conversion = new Conversion(head.at("name").text ?? name);
  const variant = head.at("variant").text;
  if (variant && !conversion.name.endsWith(`.${variant}`)) conversion.name += `.${variant}`;
  const [input, output] = [head.at("input"), head.at("output")];
  for (const { key, value } of input.at("default").children) conversion.defaults.set(key, value);
  const inputs = await schemaOf(conversion, input.at("schema"));
  if (inputs)
    conversion.warn(
      input.at("schema").line,
      "Of the input schema, only which variables are optional is carried over.",
    );
  const schema = await schemaOf(conversion, output.at("schema"));
  if (schema) conversion.fields.output = { type: "object", schema };
  else if (output.at("format").text !== "text" && !output.at("format").isEmpty)
    leaveOut(conversion, output.at("format"), "", 'an object needs a schema. Add one under "output"');
  readSettings(conversion, head, ["name", "variant", "input", "output"]);
  readSettings(conversion, input, ["schema", "default"]);
  readSettings(conversion, output, ["schema", "format"]);
  readHandlebars(conversion, body, line, inputs ?? {});
  return [conversion];
}

/** Picoschema or JSON Schema, as JSON Schema. */
async function schemaOf(conversion: Conversion, field: Field): ReturnType<typeof picoschema> {
  try {
    return await picoschema(field.value);
  } catch (error) {
    // The library's own messages name what is missing. On a value of the wrong type it only crashes.
    const why =
      error instanceof TypeError
        ? "it is neither Picoschema nor JSON Schema"
        : `Dotprompt cannot read it without your code (${messageOf(error).replace(/\.$/, "")})`;
    leaveOut(conversion, field, "", why);
    return null;
  }
}
