import { Document, isPair, parseDocument, visit } from "yaml";
import { z } from "zod";
import { isObject, JsonObject, jsonPointer } from "../lib/json.ts";
import { LargeInteger } from "../lib/json-exact.ts";
import { ObjectOutput, TextOutput } from "../output/spec.ts";
import { Copies } from "./copies.ts";
import { PromptDefinition } from "./definition.ts";
import { PromptDetails } from "./details.ts";
import { jsonOf, parseYaml, yamlProblem } from "./yaml.ts";

const FileOutput = ObjectOutput.extend({
  schema: z.union([z.string().min(1), JsonObject], {
    error: "Expected a JSON Schema, or the path of a file that holds one.",
  }),
});

/** A definition in which `output.schema` may be the path of a schema file. */
export const FileDefinition = PromptDefinition.extend({
  output: z.discriminatedUnion("type", [TextOutput, FileOutput]).optional(),
});
export type FileDefinition = z.infer<typeof FileDefinition>;

const Fields = FileDefinition.extend({
  ...PromptDetails.shape,
  name: z.string().min(1).optional(),
  copies: Copies.optional(),
});

const CURLY_QUOTE_FIRST = /^[“”„‘’]/;
/** Keys of free text, where a # is as likely to be part of it as to start a comment. */
const PROSE = new Set([
  "system",
  "template",
  "description",
  "note",
  "text",
  "title",
  "message",
  "examples",
  "enum",
  "const",
  "pattern",
]);

export interface FrontMatter {
  fields: z.infer<typeof Fields>;
  /** The line of the YAML that holds the field at this JSON Pointer, or its nearest parent. */
  lineOf(pointer: string): number | undefined;
}

/** `refuse` takes a line of the YAML. */
export function parseFrontMatter(
  yaml: string,
  refuse: (line: number, problem: string) => never,
): FrontMatter {
  const { document, lineAt, lineOf } = parseYaml(yaml, { resolveKnownTags: false });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const cure =
      "Indent with spaces, write each key once, and quote text that holds a colon or starts with a symbol.";
    refuse(lineAt(fault.pos[0]), `The front matter is not valid YAML: ${yamlProblem(fault)}. ${cure}`);
  }
  visit(document, {
    Scalar(role, { type, value, range }, ancestors) {
      if (role === "key" || type !== "PLAIN" || !range) return;
      if (CURLY_QUOTE_FIRST.test(String(value))) {
        const cure =
          "Replace them with straight quotes or, if they are part of the text, put straight ones around it.";
        refuse(lineAt(range[0]), `YAML takes curly quotes as part of the value. ${cure}`);
      }
      if (!/^[ \t]*#/.test(yaml.slice(range[1], range[2]))) return;
      const keys = ancestors.filter(isPair).map(({ key }) => String(key));
      if (keys[0] === "examples" || PROSE.has(keys.at(-1) ?? "")) {
        const cure = "Put the text in quotes, or the comment on a line of its own.";
        refuse(lineAt(range[1]), `YAML drops the # and all that follows it. ${cure}`);
      }
    },
  });

  let data: unknown;
  try {
    data = jsonOf(document) ?? {};
  } catch (error) {
    refuse(1, `The front matter has a bad alias (${yamlProblem(error)}). Quote text that starts with *.`);
  }
  if (!isObject(data)) {
    return refuse(
      1,
      "The front matter is not a list of key: value lines. If the text itself starts with ---, put two more --- lines above it.",
    );
  }
  const parsed = Fields.safeParse(withoutShorthand(data));
  if (parsed.success) return { fields: parsed.data, lineOf };
  const [pointer, problem] = explain(parsed.error.issues[0]);
  return refuse(lineOf(pointer) ?? 1, problem);
}

/** Allows a key with no value, one name where a list is due, and an output that does not state its type. */
function withoutShorthand(data: JsonObject): JsonObject {
  const fields = withoutBlanks(data, Fields.shape);
  for (const key of ["untrusted", "constant", "includes", "fallbackModels", "tags"]) {
    if (typeof fields[key] === "string") fields[key] = [fields[key]];
  }
  if (isObject(fields.output))
    fields.output = { type: "object", ...withoutBlanks(fields.output, FileOutput.shape) };
  return fields;
}

function withoutBlanks(data: JsonObject, known: object): JsonObject {
  return Object.fromEntries(
    Object.entries(data).filter(([key, value]) => value !== null || !Object.hasOwn(known, key)),
  );
}

function explain(issue: z.core.$ZodIssue | undefined): [pointer: string, problem: string] {
  const path = issue?.path ?? [];
  if (issue?.code !== "unrecognized_keys") return [jsonPointer(path), `${path.join(".")}: ${issue?.message}`];
  const [key = ""] = issue.keys;
  const named = issue.keys.map((name) => `"${[...path, name].join(".")}"`).join(", ");
  return [jsonPointer([...path, key]), `Unknown key ${named}. ${cureForKey(key, path.join("."))}`];
}

function cureForKey(key: string, parent: string): string {
  if (key.includes("\u00a0")) return "It holds a no-break space. Indent with ordinary spaces.";
  if (parent !== "" && parent !== "output") return "Correct or remove it.";
  const known = Object.keys(parent === "" ? Fields.shape : FileOutput.shape);
  const bare = (name: string): string => name.toLowerCase().replace(/[\W_]|s$/g, "");
  const meant = known.find((name) => bare(name) === bare(key));
  if (meant) return `Write "${meant}".`;
  if (key !== "type" && Object.hasOwn(FileOutput.shape, key)) return 'Indent it under "output:".';
  return `The keys are ${known.join(", ")}. Start a line with # to keep it as a comment.`;
}

export function formatFrontMatter(fields: JsonObject): string {
  const withBigints = (_: unknown, value: unknown): unknown =>
    value instanceof LargeInteger ? value.valueOf() : value;
  return formatDocument(new Document(fields, withBigints, { aliasDuplicateObjects: false }));
}

export function editFrontMatter(yaml: string, fields: JsonObject): string {
  const document: Document = parseDocument(yaml, { intAsBigInt: true });
  for (const [key, value] of Object.entries(fields)) document.set(key, document.createNode(value));
  return formatDocument(document);
}

function formatDocument(document: Document): string {
  visit(document, {
    Scalar(_, node) {
      if (CURLY_QUOTE_FIRST.test(String(node.value))) node.type = "QUOTE_DOUBLE";
    },
  });
  // Text is never folded or put in a block, where an editor or git could change its white space.
  return document.toString({ lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true });
}
