import { invalidField } from "../errors.ts";
import { jsonPointer, MAX_JSON_DEPTH } from "../lib/json.ts";
import { hasUnsafeInteger, LargeInteger, UNSAFE_INTEGER } from "../lib/json-exact.ts";
import { LONE_SURROGATE } from "../lib/text.ts";
import type { PromptDefinition, PromptLimits } from "./definition.ts";
import type { Source } from "./text.ts";

/** Refuses what would not survive UTF-8 or JSON, and so could give two values one hash. */
export function checkEncodable(value: unknown, path: PropertyKey[]): void {
  if (typeof value === "string" && !value.isWellFormed()) {
    const at = value.search(/\p{Surrogate}/u) + 1;
    throw invalidField(jsonPointer(path).toWellFormed(), `At character ${at}: ${LONE_SURROGATE}`);
  }
  if (typeof value === "number" && !Number.isFinite(value)) {
    throw invalidField(jsonPointer(path), `JSON has no ${value}. Use a finite number.`);
  }
  if (typeof value === "function" || typeof value === "bigint" || typeof value === "symbol") {
    throw invalidField(
      jsonPointer(path),
      `JSON has no ${typeof value}. Give a string, a number or a LargeInteger.`,
    );
  }
  if (typeof value !== "object" || value === null || value instanceof LargeInteger) return;
  if (path.length > MAX_JSON_DEPTH + 3) {
    throw invalidField(jsonPointer(path.slice(0, 3)), `Nested more than ${MAX_JSON_DEPTH} levels deep.`);
  }
  for (const [key, child] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key);
    checkEncodable(key, path);
    checkEncodable(child, path);
    path.pop();
  }
}

/** Runs before a definition is normalised, after which a rounded number would pass for an exact one. */
export function checkExamples({ examples = [] }: PromptDefinition): void {
  const rounded = examples.findIndex(hasUnsafeInteger);
  if (rounded >= 0) throw invalidField(`/examples/${rounded}/output`, UNSAFE_INTEGER);
}

/** The checks on a normalised definition that need no compiled text. */
export function checkDefinition(name: string, definition: PromptDefinition): void {
  const { template, system, messages, tools = [] } = definition;
  if (!name.trim()) throw invalidField("/name", "The name is blank. Give the prompt a name.");
  if (template === "")
    throw invalidField("/template", "The template is blank. Write some text, or leave it out.");
  const blank = messages?.findIndex(({ text }) => text === "") ?? -1;
  if (blank >= 0)
    throw invalidField(`/messages/${blank}/text`, "The turn is blank. Write some text, or leave it out.");
  if (template === undefined && system === undefined && messages === undefined) {
    throw invalidField("/template", "A prompt needs a template, system text or both.");
  }
  const repeated = tools.find((tool, index) => tool.name === tools[index - 1]?.name);
  if (repeated) throw invalidField("/tools", `Two tools are named "${repeated.name}". Rename one.`);
}

export function checkLength(field: string, length: number, limit: number, cure: string): void {
  if (length <= limit) return;
  const [size, most] = [length, limit].map((count) => count.toLocaleString("en-US"));
  throw invalidField(`/${field}`, `It has ${size} characters, and the limit is ${most}. ${cure}`);
}

export function checkLengths(name: string, definition: PromptDefinition, limits: PromptLimits): void {
  const { template = "", system = "", messages = [] } = definition;
  checkLength("name", name.length, limits.nameLength, "Shorten it.");
  checkLength(
    "template",
    template.length,
    limits.templateLength,
    "Move fixed instructions to system, where they are also cached, and send long input as a document.",
  );
  checkLength("system", system.length, limits.systemLength, "Shorten it, or send part of it as a document.");
  const turns = messages.reduce((sum, { text }) => sum + text.length, 0);
  checkLength("messages", turns, limits.systemLength, "Use fewer or shorter turns.");
}

/** A Jinja loop can make far more fixed text than its source holds, and that text stays in memory. */
export function checkExpansion({ field }: Source, length: number, limits: PromptLimits): void {
  checkLength(field, length, Math.max(limits.systemLength, limits.templateLength), "Make it render to less.");
}
