import { isObject, jsonPointer } from "../../core/lib/json.ts";
import { fileFault } from "../../core/prompts/file.ts";
import { jsonOf, parseYaml, yamlProblem } from "../../core/prompts/yaml.ts";
import { linesIn } from "./conversion.ts";

/** A value in a YAML or JSON file, with its place. */
export class Field {
  readonly value: unknown;
  readonly #path: string[];
  readonly #lineOf: (pointer: string) => number;
  /** Set for a file beside the one being converted. */
  readonly file: string | undefined;

  constructor(value: unknown, path: string[], lineOf: (pointer: string) => number, file?: string) {
    this.value = value;
    this.#path = path;
    this.#lineOf = lineOf;
    this.file = file;
  }

  get key(): string {
    return this.#path.at(-1) ?? "";
  }

  /** Its keys, without the positions in lists. */
  get label(): string {
    return this.#path.filter((key) => !/^\d+$/.test(key)).join(".");
  }

  get line(): number {
    return this.#lineOf(jsonPointer(this.#path));
  }

  get text(): string | undefined {
    return typeof this.value === "string" ? this.value : undefined;
  }

  get isEmpty(): boolean {
    const { value } = this;
    return value === undefined || value === "" || (typeof value === "object" && this.children.length === 0);
  }

  get children(): Field[] {
    return isObject(this.value) || Array.isArray(this.value)
      ? Object.keys(this.value).map((key) => this.at(key))
      : [];
  }

  at(key: string): Field {
    const holder = Object(this.value);
    return new Field(
      Object.hasOwn(holder, key) ? holder[key] : undefined,
      [...this.#path, key],
      this.#lineOf,
      this.file,
    );
  }
}

/** Reads YAML, or JSON, which is YAML too. `above` is how many lines of the file come before it. */
export function parseFields(text: string, path: string, { above = 0, beside = false } = {}): Field {
  const yaml = parseYaml(text);
  const [fault] = yaml.document.errors;
  if (fault)
    throw fileFault(
      path,
      above + yaml.lineAt(fault.pos[0]),
      `This is not valid JSON or YAML (${yamlProblem(fault)}). Look for a missing comma or quote, a comment or a code fence.`,
    );
  const lineOf = (pointer: string): number => above + (yaml.lineOf(pointer) ?? 1);
  try {
    return new Field(jsonOf(yaml.document), [], lineOf, beside ? path : undefined);
  } catch (error) {
    throw fileFault(path, above + 1, `The YAML has a bad alias (${yamlProblem(error)}).`);
  }
}

/** `line` is the body's first. Comments, such as a licence, may come before the front matter. */
export function splitFrontMatter(text: string, path: string): { head: Field; body: string; line: number } {
  const [all = "", before = "", yaml = ""] =
    /^((?:[ \t]*(?:#.*)?\n)*---[ \t]*\n)((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  const head = parseFields(yaml, path, { above: linesIn(before) });
  if (head.value !== null && !isObject(head.value))
    return { head: parseFields("", path), body: text, line: 1 };
  return { head, body: text.slice(all.length), line: linesIn(all) + 1 };
}
