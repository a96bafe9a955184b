import { PreambleError } from "../errors.ts";
import type { Copies } from "./copies.ts";
import type { PromptDetails } from "./details.ts";
import { readBody, survivesInBody } from "./file-body.ts";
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

  const { system, turns, template } = readBody(lines, closing + 1, refuse);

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
