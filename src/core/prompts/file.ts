import { PreambleError } from "../errors.ts";
import type { Copies } from "./copies.ts";
import { isPlainName, isStemOf, parseFileName } from "./file-name.ts";
import { withLineFeeds } from "./fingerprint.ts";
import { type FileDefinition, formatFrontMatter, parseFrontMatter } from "./front-matter.ts";
import type { Prompt } from "./prompt.ts";

export { promptFileName } from "./file-name.ts";

export interface PromptFile {
  name: string;
  version: number;
  /** As written: includes are not pinned, and a schema file is not loaded. */
  definition: FileDefinition;
  copies?: Copies;
  /** The file's line for a field of the definition, or for a line of its `/system` or `/template`. */
  lineOf(pointer?: string, line?: number): number;
}

const FENCE = /^---[ \t]*$/;
const USER_MARKER = /^\s*<!--\s*user\s*-->\s*$/i;
/** With other text on its line, with a word more, or with the dashes of a word processor. */
const NEAR_MARKER = /<!?[-–—]{1,4}\s{0,9}user(\s(message|prompt|turn))?[\s:]{0,9}[-–—]{1,4}>/i;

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

  const marker = findLine(USER_MARKER, closing + 1);
  const nearMiss = marker < 0 ? findLine(NEAR_MARKER, closing + 1) : -1;
  if (nearMiss >= 0) {
    refuse(
      nearMiss + 1,
      "Write <!-- user --> exactly, on a line of its own. As it stands, the user's message would be system text.",
    );
  }
  const second = marker < 0 ? -1 : findLine(USER_MARKER, marker + 1);
  if (second >= 0)
    refuse(second + 1, "This is a second <!-- user --> line. A prompt has one template, so remove one.");

  const starts = new Map<string | undefined, number>();
  function lineOf(pointer?: string, line = 1): number {
    const start = starts.get(pointer);
    if (start !== undefined) return start + line;
    const inYaml = frontMatter.lineOf(pointer ?? "");
    return inYaml === undefined ? 1 : opening + 1 + inYaml;
  }

  const { name = stem, copies, ...fields } = frontMatter.fields;
  if (!isStemOf(stem, name)) {
    refuse(
      lineOf("/name"),
      `The name "${name}" is not the one in the file's name. Remove this line, or rename the file.`,
    );
  }
  const definition: FileDefinition = { ...fields, syntax: fields.syntax ?? "jinja" };
  const sections = [
    ["system", closing + 1, marker < 0 ? lines.length : marker],
    ["template", marker < 0 ? lines.length : marker + 1, lines.length],
  ] as const;
  for (const [field, from, to] of sections) {
    const body = lines.slice(from, to).join("\n").trim();
    if (!body) continue;
    if (fields[field] !== undefined)
      refuse(lineOf(`/${field}`), `"${field}" is given here and again below. Keep one.`);
    definition[field] = body;
    starts.set(`/${field}`, findLine(/\S/, from));
  }
  return { name, version, definition, copies, lineOf };
}

/** The file that parses back to exactly this prompt. Name it with `promptFileName`. */
export function formatPromptFile(
  { name, definition }: Pick<Prompt, "name" | "definition">,
  copies?: Copies,
): string {
  const { system, template, syntax, ...others } = definition;
  const [systemBody, templateBody] = [system, template].map((text) =>
    survivesInBody(text) ? text : undefined,
  );
  const fields = {
    name: isPlainName(name) ? undefined : name,
    syntax: syntax === "jinja" ? undefined : "simple",
    ...others,
    system: systemBody ? undefined : system,
    template: templateBody ? undefined : template,
    copies,
  };
  const hasFields = Object.values(fields).some((value) => value !== undefined);
  const yaml = hasFields ? formatFrontMatter(fields) : "";
  const frontMatter = hasFields || systemBody?.startsWith("---") ? `---\n${yaml}---\n` : "";
  const body = [systemBody, templateBody && `<!-- user -->\n${templateBody}`].filter(Boolean);
  return frontMatter + body.map((text) => `${text}\n`).join("\n");
}

/** Other text goes in the front matter, escaped. */
function survivesInBody(text = ""): boolean {
  return (
    !/[\r\0]/.test(text) && !text.split("\n").some((line) => USER_MARKER.test(line) || NEAR_MARKER.test(line))
  );
}
