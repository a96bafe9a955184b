import { PreambleError } from "../errors.ts";
import type { Copies } from "./copies.ts";
import type { PromptMessage } from "./definition.ts";
import type { PromptDetails } from "./details.ts";
import { isPlainName, isStemOf, parseFileName } from "./file-name.ts";
import { withLineFeeds } from "./fingerprint.ts";
import { editFrontMatter, type FileDefinition, formatFrontMatter, parseFrontMatter } from "./front-matter.ts";
import type { Prompt } from "./prompt.ts";

export { promptFileName } from "./file-name.ts";

export interface PromptFile {
  name: string;
  version: number;
  /** As written: includes are not pinned, and a schema file is not loaded. */
  definition: FileDefinition;
  details: PromptDetails;
  copies?: Copies;
  /** The file's line for a field of the definition, or for a line of one of its texts. */
  lineOf(pointer?: string, line?: number): number;
}

const FENCE = /^---[ \t]*$/;
const MARKER = /^\s*<!--\s*(user|assistant)\s*-->\s*$/i;
/** With other text on its line, with a word more, or with the dashes of a word processor. */
const NEAR_MARKER = /<!?[-–—]{1,4}\s{0,9}user(\s(message|prompt|turn))?[\s:]{0,9}[-–—]{1,4}>/i;
/** The same for either role, alone on its line. */
const NEAR_TURN_MARKER =
  /^\s*<!?[-–—]{1,4}\s{0,9}(user|assistant)(\s(message|prompt|turn))?[\s:]{0,9}[-–—]{1,4}>\s*$/i;

/** A `validation_failed` error that starts with `path:line`, which editors and CI logs link to. */
export function fileFault(path: string, line: number, problem: string, param?: string): PreambleError {
  return new PreambleError("validation_failed", `${path}:${line}: ${problem}`, {
    param,
    details: { file: path, line },
  });
}

/** `path` is how messages refer to the file. */
export function parsePromptFile(fileName: string, text: string, path = fileName): PromptFile {
  function refuse(line: number, problem: string): never {
    throw fileFault(path, line, problem);
  }
  const { stem, version } =
    parseFileName(fileName) ??
    refuse(1, "A prompt file is named name@vN.md, such as summarize@v1.md. Rename it.");
  if (text.includes("\0")) refuse(1, "The file holds NUL characters, as UTF-16 does. Save it as UTF-8.");
  const lines = withLineFeeds(text.replace(/^\uFEFF/, "")).split("\n");
  const findLine = (pattern: RegExp, from: number): number =>
    lines.findIndex((line, index) => index >= from && pattern.test(line));

  const opening = findLine(/\S/, 0);
  const hasFrontMatter = FENCE.test(lines[opening] ?? "");
  const closing = hasFrontMatter ? findLine(FENCE, opening + 1) : -1;
  if (hasFrontMatter && closing < 0)
    refuse(opening + 1, "The front matter is never closed. End it with a --- line.");
  const yaml = hasFrontMatter ? `${lines.slice(opening + 1, closing).join("\n")}\n` : "";
  const frontMatter = parseFrontMatter(yaml, (line, problem) => refuse(opening + 1 + line, problem));

  const [system, ...turns] = sectionsOf(lines, closing + 1);
  const nearMiss = turns.some(({ role }) => role === "user") ? -1 : findLine(NEAR_MARKER, closing + 1);
  if (nearMiss >= 0) {
    refuse(
      nearMiss + 1,
      "Write <!-- user --> exactly, on a line of its own. As it stands, the user's message would be system text.",
    );
  }
  const misspelt = lines.findIndex((line, index) => index > closing && isMisspeltMarker(line));
  if (turns.length > 1 && misspelt >= 0) {
    refuse(
      misspelt + 1,
      "Write <!-- user --> or <!-- assistant --> exactly. As it stands, this line starts no turn, and would be sent as text.",
    );
  }
  const template = turns.pop();
  if (template?.role === "assistant") {
    refuse(
      template.marker + 1,
      "The file ends in an assistant turn, which leaves nothing to answer. Add a <!-- user --> section, which may be empty. To send this line as text, write {{ '<!-- assistant -->' }}.",
    );
  }
  const blank = turns.find(({ text }) => !text);
  if (blank) refuse(blank.marker + 1, "This turn is blank. Write some text, or remove the line.");

  const starts = new Map<string | undefined, number>();
  function lineOf(pointer?: string, line = 1): number {
    const start = starts.get(pointer);
    if (start !== undefined) return start + line;
    const inYaml = frontMatter.lineOf(pointer ?? "");
    return inYaml === undefined ? 1 : opening + 1 + inYaml;
  }

  const { name = stem, copies, description, tags, note, ...fields } = frontMatter.fields;
  if (!isStemOf(stem, name)) {
    refuse(
      lineOf("/name"),
      `The name "${name}" is not the one in the file's name. Remove this line, or rename the file.`,
    );
  }
  const definition: FileDefinition = { ...fields, syntax: fields.syntax ?? "jinja" };
  function assertGivenOnce(field: "system" | "messages" | "template"): void {
    if (fields[field] !== undefined)
      refuse(lineOf(`/${field}`), `"${field}" is given here and again below. Keep one.`);
  }
  for (const [field, section] of [
    ["system", system],
    ["template", template],
  ] as const) {
    if (!section?.text) continue;
    assertGivenOnce(field);
    definition[field] = section.text;
    starts.set(`/${field}`, section.start);
  }
  if (turns[0]) {
    assertGivenOnce("messages");
    definition.messages = turns.map(({ role, text }) => ({ role, text }));
    starts.set("/messages", turns[0].marker);
    for (const [index, { start }] of turns.entries()) starts.set(`/messages/${index}/text`, start);
  }
  return { name, version, definition, details: { description, tags, note }, copies, lineOf };
}

function isMisspeltMarker(line: string): boolean {
  return NEAR_TURN_MARKER.test(line) && !MARKER.test(line);
}

/** `marker` and `start` are the indexes of the line that opens it and of its first line of text. */
type Section = PromptMessage & { marker: number; start: number };

/**
 * The body from line `from` on, cut at its markers. The first section has none, and is the system text.
 * That runs to the first user marker even past an assistant marker, which files of version 0.1 may hold as text.
 */
function sectionsOf(lines: string[], from: number): Section[] {
  const roleAt = (index: number): Section["role"] =>
    /assistant/i.test(lines[index] ?? "") ? "assistant" : "user";
  const found = [...lines.keys()].filter((index) => index >= from && MARKER.test(lines[index] ?? ""));
  const firstUser = found.find((index) => roleAt(index) === "user") ?? from;
  const markers = [from - 1, ...found.filter((index) => index >= firstUser)];
  return markers.map((marker, index) => {
    const body = lines.slice(marker + 1, markers[index + 1]);
    return {
      role: roleAt(marker),
      text: body.join("\n").trim(),
      marker,
      start: marker + 1 + body.findIndex((line) => /\S/.test(line)),
    };
  });
}

/** The file that parses back to exactly this prompt. Name it with `promptFileName`. */
export function formatPromptFile(
  { name, definition, details }: Pick<Prompt, "name" | "definition"> & { details?: PromptDetails },
  copies?: Copies,
): string {
  const { system, messages = [], template, syntax, ...others } = definition;
  const [systemBody, templateBody] = [system, template].map((text) =>
    survivesInBody(text) ? text : undefined,
  );
  const fitsBody = messages[0]?.role !== "assistant" && messages.every(({ text }) => survivesInBody(text));
  const turns = fitsBody ? messages : [];
  const fields = {
    name: isPlainName(name) ? undefined : name,
    ...details,
    syntax: syntax === "jinja" ? undefined : "simple",
    ...others,
    system: systemBody ? undefined : system,
    messages: turns === messages ? undefined : messages,
    template: templateBody ? undefined : template,
    copies,
  };
  const hasFields = Object.values(fields).some((value) => value !== undefined);
  const yaml = hasFields ? formatFrontMatter(fields) : "";
  const frontMatter = hasFields || systemBody?.startsWith("---") ? `---\n${yaml}---\n` : "";
  const body = [
    systemBody,
    ...turns.map(({ role, text }) => `<!-- ${role} -->\n${text}`),
    templateBody ? `<!-- user -->\n${templateBody}` : turns.length > 0 && "<!-- user -->",
  ].filter(Boolean);
  return frontMatter + body.map((text) => `${text}\n`).join("\n");
}

/** A file that parses, with these details set. Its comments, its body and its line ends stay. */
export function withDetails(text: string, details: PromptDetails): string {
  const [, yaml = "", body = ""] =
    /^(?:\s*?^---[ \t]*\n([\s\S]*?)^---[ \t]*$\n?)?([\s\S]*)/m.exec(withLineFeeds(text)) ?? [];
  const edited = `---\n${editFrontMatter(yaml, details)}---\n${body}`;
  return text.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited;
}

/** Other text goes in the front matter, escaped. */
function survivesInBody(text = ""): boolean {
  return (
    !/[\r\0]/.test(text) &&
    !text.split("\n").some((line) => [MARKER, NEAR_MARKER, NEAR_TURN_MARKER].some((sign) => sign.test(line)))
  );
}
