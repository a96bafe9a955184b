import { invalidField, PreambleError } from "../errors.ts";
import { type JsonObject, jsonPointer } from "../lib/json.ts";
import { hasUnsafeInteger, UNSAFE_INTEGER } from "../lib/json-exact.ts";
import type { PromptMessage } from "./definition.ts";
import type { CompiledMessage, Prompt } from "./prompt.ts";
import { type CompiledText, excerpt, MAX_RENDERED_LENGTH, type Piece } from "./text.ts";
import { checkEncodable } from "./validate.ts";

export interface RenderedText {
  /** The fixed lines before the line of the first variable, or the whole text if it has none. */
  head: string;
  rest: Piece[];
  variables: string[];
}

export type RenderedMessage = PromptMessage & Pick<RenderedText, "variables">;

export interface Rendered {
  system?: RenderedText;
  messages?: RenderedMessage[];
  template?: RenderedText;
  /** "" when the prompt has none. */
  examples: string;
}

export function render(prompt: Prompt, variables: JsonObject): Rendered {
  checkNames(prompt, variables);
  checkValues(prompt, variables);
  const { system, messages, template, examples } = prompt.compiled;
  return {
    system: system && renderText(prompt, system, variables),
    messages: messages && renderMessages(prompt, messages, variables),
    template: template && renderText(prompt, template, variables),
    examples,
  };
}

/** The rendered text as one string, with untrusted values as they were given: not trimmed, not wrapped. */
export function plainText({ head, rest }: RenderedText): string {
  return head + rest.map(textOf).join("");
}

function textOf(piece: Piece): string {
  return typeof piece === "string" ? piece : piece.text;
}

function renderMessages(prompt: Prompt, messages: CompiledMessage[], values: JsonObject): RenderedMessage[] {
  let length = 0;
  return messages.map((message) => {
    const rendered = renderText(prompt, message, values, length);
    const text = plainText(rendered);
    length += text.length;
    return { role: message.role, text, variables: rendered.variables };
  });
}

/** `before` is the length of other text that shares the limit. */
function renderText(prompt: Prompt, text: CompiledText, values: JsonObject, before = 0): RenderedText {
  const rest = text.renderRest(values);
  let length = before + text.head.length;
  for (const piece of rest) length += textOf(piece).length;
  if (length > MAX_RENDERED_LENGTH) {
    throw new PreambleError(
      "prompt_render_failed",
      `${title(prompt)} renders to over ${MAX_RENDERED_LENGTH.toLocaleString("en-US")} characters, more than any model takes. Send shorter values, or send long text as a document.`,
    );
  }
  return { head: text.head, rest, variables: text.variables.map((variable) => variable.name) };
}

function checkNames(prompt: Prompt, values: JsonObject): void {
  const missing = prompt.requiredVariables.filter(
    (name) => !Object.hasOwn(values, name) || values[name] === undefined,
  );
  const unknown = Object.keys(values).filter(
    (name) => !prompt.variables.includes(name) && values[name] !== undefined,
  );
  if (missing.length === 0 && unknown.length === 0) return;

  const evidence = { param: "/variables", details: { missing, unknown: unknown.slice(0, MAX_NAMES_SHOWN) } };
  if (missing.length > 0) {
    const given = unknown.length > 0 ? ` It was given ${listed(unknown)}, which it does not use.` : "";
    const message = `${title(prompt)} needs ${theVariables(missing)}.${given}`;
    throw new PreambleError("prompt_variable_missing", message, evidence);
  }
  const takes = prompt.variables.length > 0 ? listed(prompt.variables) : "no variables";
  const message = `${title(prompt)} does not use ${theVariables(unknown)}. It takes ${takes}.`;
  throw new PreambleError("prompt_variable_unknown", message, evidence);
}

function checkValues({ variables, definition }: Prompt, values: JsonObject): void {
  for (const name of variables) {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    if (value === undefined || (typeof value === "string" && value.isWellFormed())) continue;
    const path = ["variables", name];
    checkEncodable(value, path);
    if (hasUnsafeInteger(value)) throw invalidField(jsonPointer(path), UNSAFE_INTEGER);
    if (definition.untrusted?.includes(name)) {
      throw invalidField(jsonPointer(path), "An untrusted variable takes a string. Send the value as text.");
    }
    if (definition.syntax !== "jinja") {
      throw invalidField(
        jsonPointer(path),
        'Expected a string. Send it as text, or set the prompt\'s syntax to "jinja", which takes any JSON value.',
      );
    }
  }
}

const MAX_NAMES_SHOWN = 20;

function title({ name, version }: Prompt): string {
  return `"${name}@v${version}"`;
}

function theVariables(names: string[]): string {
  return `the variable${names.length > 1 ? "s" : ""} ${listed(names)}`;
}

function listed(names: string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN).map((name) => `"${excerpt(name)}"`);
  return shown.join(", ") + (names.length > shown.length ? ` and ${names.length - shown.length} more` : "");
}
