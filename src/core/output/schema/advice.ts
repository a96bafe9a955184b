import type { Warning } from "../../result/warning.ts";
import type { Field } from "./fields.ts";
import { type Schema, SOURCE } from "./node.ts";
import { SCHEMA_POINTER } from "./references.ts";
import { type Option, shapeOf } from "./shape.ts";

const MONEY = /\b(amount|price|cost|fees?|salary|payment|revenue|balance|subtotal|rent|budget|usd|eur|gbp)\b/;
const NOT_MONEY = /\b(rate|ratio|percent|percentage|pct|share|score|weight|count|days|hours)\b/;
const CLOSED_SET = /\b(status|level|risk|severity|priority|category|sentiment|type|kind|tier|verdict)$/;
const LISTS_VALUES = /\b(one of|either)\b|\w+ ?\| ?\w+ ?\| ?\w+|^\W?\w+\W?, \W?\w+\W?,? or \W?\w+\W*$/i;
const REASONING_NAME = /\b(reasoning|thinking|thoughts?|scratchpad)\b/;
const REASONING_TEXT =
  /\bstep[- ]by[- ]step\b|\bchain[- ]of[- ]thought\b|\byour (reasoning|thinking|thought)/i;

interface Subject {
  /** The name as lower-case words, whether it was in snake or camel case. */
  words: string;
  description: string;
  options: Option[];
  schema: Schema;
}

const ADVICE: { code: string; applies(subject: Subject): boolean; advice: string }[] = [
  {
    code: "schema_reasoning_field",
    applies: ({ words, description }) => REASONING_NAME.test(words) || REASONING_TEXT.test(description),
    advice: "asks for the model's reasoning, which can make it refuse. Ask for a brief explanation instead.",
  },
  {
    code: "schema_float_money",
    applies: ({ words, description, options }) =>
      options.some(({ type }) => type === "number") &&
      (MONEY.test(words) || /\b(dollars|euros|USD|EUR|monetary)\b/.test(description)) &&
      !NOT_MONEY.test(words),
    advice: "holds money as a float, where a misread separator goes unseen. Use an integer of minor units.",
  },
  {
    code: "schema_free_text",
    applies: ({ words, description, options }) =>
      options.some(
        (option) => option.type === "string" && !option.enum && !option.pattern && !option.format,
      ) &&
      (CLOSED_SET.test(words) || LISTS_VALUES.test(description)),
    advice:
      "looks like a fixed set of values but is free text, so answers will not compare. Give it an enum.",
  },
  {
    code: "schema_enum_lacks_null",
    applies: ({ schema, options }) =>
      typeof schema === "object" &&
      [schema.type].flat().includes("null") &&
      options.every((option) => option.enum && option.type !== "null"),
    advice:
      "has null in its type but not in its enum, so the model must pick a member. Add null to the enum.",
  },
  {
    code: "schema_no_description",
    applies: ({ description, options }) =>
      !description &&
      options.some(
        (option) =>
          !option.properties && !option.items && option.type !== "null" && option.enum?.length !== 1,
      ),
    advice:
      "has no description. The model follows one as an instruction: say what to take, and when to write null.",
  },
];

/** Choices in a schema that are legal, and known to give worse answers. */
export function adviseOn(fields: Field[]): Warning[] {
  const subjects = fields.map(({ path, name, schema }) => {
    const { options, description = options.find((option) => option.description)?.description } =
      shapeOf(schema);
    const words = name.replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, " ").toLowerCase();
    const pointer = (typeof schema === "object" && schema[SOURCE]) || SCHEMA_POINTER;
    return { path, pointer, words, options, schema, description: description?.trim().slice(0, 500) ?? "" };
  });
  return ADVICE.flatMap(({ code, applies, advice }) =>
    subjects
      .filter(applies)
      .map(({ path, pointer }) => ({ code, message: `"${path}" ${advice}`, path: pointer })),
  );
}
