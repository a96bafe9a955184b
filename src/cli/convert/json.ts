import { isObject } from "../../core/lib/json.ts";
import { excerpt } from "../../core/prompts/text.ts";
import { Conversion, plain } from "./conversion.ts";
import { type Field, parseFields } from "./field.ts";
import { leaveOut, readSettings } from "./settings.ts";

/** Langfuse's bookkeeping, which says nothing about the prompt. */
const RECORD_KEYS = ["id", "projectId", "createdAt", "updatedAt", "createdBy", "isActive", "resolutionGraph"];

/** Langfuse's prompts, a list of messages or a Messages API body. A list, or a page of Langfuse's API, may hold many. */
export function readJson(text: string, path: string, name: string): Conversion[] {
  const root = parseFields(text, path);
  const list = Array.isArray(root.at("data").value) ? root.at("data") : root;
  const isMessage = (item: Field): boolean =>
    item.at("role").text !== undefined || item.at("type").text === "placeholder";
  const holdsMany = Array.isArray(list.value) && !list.isEmpty && !list.children.some(isMessage);
  if (!holdsMany) return [readPrompt(root, name)];
  return list.children.map((item, index) => readPrompt(item, `${name}_${index + 1}`));
}

function readPrompt(root: Field, name: string): Conversion {
  const conversion = new Conversion(root.at("name").text ?? name, root.line);
  const body = Array.isArray(root.value) ? root : root.at(root.at("prompt").isEmpty ? "messages" : "prompt");
  if (body.isEmpty || !(body.text || Array.isArray(body.value))) {
    conversion.stop(
      root.line,
      'This has no "prompt" or "messages". Langfuse\'s list route leaves the text out: get each prompt by its name.',
    );
    return conversion;
  }
  if (body.text && root.at("type").text === "chat") {
    conversion.stop(
      body.line,
      "A chat prompt is a list of messages, and this is one string. Write it as a JSON list.",
    );
    return conversion;
  }
  function addTurn(role: string, content: Field): void {
    conversion.startTurn(role, content.line);
    const blocks = Array.isArray(content.value) ? content.children : [content];
    if (blocks.length > 1)
      conversion.warn(content.line, "The blocks of this message are joined, with a blank line between.");
    const texts = blocks.map((block) => {
      const text = block.text ?? block.at("text").text;
      if (text === undefined)
        conversion.stop(
          block.line,
          `A turn holds only text, and this is ${excerpt(JSON.stringify(block.at("type").value ?? block.value ?? null))}. Remove it, or send it with the call.`,
        );
      for (const other of block.children)
        if (text && !["type", "text"].includes(other.key)) leaveOut(conversion, other);
      return toJinja(conversion, text ?? "", block.line);
    });
    conversion.write(texts.join("\n\n"), content.line);
  }

  if (!root.at("system").isEmpty) addTurn("system", root.at("system"));
  if (body.text) addTurn("user", body);
  for (const message of body.children) {
    if (message.at("type").text === "placeholder") {
      conversion.history(`The placeholder "${message.at("name").text}"`, message.line);
      continue;
    }
    addTurn(message.at("role").text ?? "", message.at("content"));
    for (const other of message.children) {
      if (["role", "content", "type"].includes(other.key) || other.isEmpty) continue;
      if (/^(tool_?calls|function_?call)$/i.test(other.key))
        conversion.stop(other.line, "A turn holds only text, and this is a tool call. Remove it.");
      else leaveOut(conversion, other);
    }
  }
  if (!isObject(root.value)) return conversion;

  const version = Number(root.at("version").value);
  const isNumbered = Number.isSafeInteger(version) && version > 0;
  if (isNumbered) conversion.version = version;
  for (const label of root.at("labels").children) {
    if (label.text !== "latest")
      leaveOut(
        conversion,
        label,
        ` (${label.text})`,
        "labels live on a deployment. Set it with preamble promote after the push",
      );
  }
  readSettings(conversion, root, [
    ...RECORD_KEYS,
    body.key,
    "name",
    "type",
    "system",
    "labels",
    isNumbered ? "version" : "",
  ]);
  return conversion;
}

/** Langfuse fills in `{{name}}`, and leaves all else as it is. */
function toJinja(conversion: Conversion, text: string, line: number): string {
  const linked = /@@@langfusePrompt:([^@]*)@@@/.exec(text)?.[1];
  if (linked)
    conversion.stop(
      line,
      `This includes another prompt (${linked}). Get it from Langfuse's API, which fills that in.`,
    );
  const pieces = text.replace(/\r\n?/g, "\n").split(/\{\{\s*([\p{L}\p{N}_][\p{L}\p{N}_.-]*)\s*\}\}/u);
  const tag = /\{[{%].{0,200}?[%}]\}/.exec(pieces.filter((_, index) => index % 2 === 0).join("\n"))?.[0];
  if (tag)
    conversion.warn(
      line,
      `${excerpt(tag)} is no variable, so it is kept as text, like any others of its kind.`,
    );
  return pieces
    .map((piece, index) => (index % 2 === 0 ? plain(piece) : `{{ ${conversion.nameFor(piece, line)} }}`))
    .join("");
}
