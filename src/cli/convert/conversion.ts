import type { JsonObject } from "../../core/lib/json.ts";
import { asVariableName } from "../../core/prompts/text.ts";

/** Something that was not carried over as it stood. With an `error`, no file is written. */
export interface Remark {
  severity: "error" | "warning";
  line: number;
  message: string;
  /** The file that `line` is in, if it is not the one being converted. */
  file?: string;
}

/** `text` is Jinja. `history` stands where the other tool would put a conversation's earlier messages. */
export interface Turn {
  role: "system" | "user" | "assistant" | "history";
  text: string;
  line: number;
}

const ROLES = new Map<string, Turn["role"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["model", "assistant"],
  ["ai", "assistant"],
]);

/** Jinja reads these as a value or an operator, never as a variable. */
const KEYWORD = /^([Tt]rue|[Ff]alse|[Nn]one|not)$/;

/** One prompt, as a format's reader gathers it. */
export class Conversion {
  name: string;
  version = 1;
  readonly line: number;
  readonly turns: Turn[] = [];
  /** The front matter of the file that will be written. */
  readonly fields: JsonObject = {};
  readonly remarks: Remark[] = [];
  /** Each variable's default value. */
  readonly defaults = new Map<string, unknown>();

  /** How the source spells each variable. */
  readonly #spellings = new Map<string, string>();

  constructor(name: string, line = 1) {
    this.name = name;
    this.line = line;
  }

  get stopped(): boolean {
    return this.remarks.some(({ severity }) => severity === "error");
  }

  warn(line: number, message: string, file?: string): void {
    this.remarks.push({ severity: "warning", line, message, file });
  }

  stop(line: number, message: string): void {
    this.remarks.push({ severity: "error", line, message });
  }

  startTurn(name: string, line: number): void {
    const role = ROLES.get(name.toLowerCase());
    if (!role)
      this.stop(
        line,
        `A prompt has no turn with the role "${name}". Rewrite it as a user or assistant turn.`,
      );
    this.turns.push({ role: role ?? "user", text: "", line });
  }

  /** Adds Jinja to the newest turn. Text before any role is the user's. */
  write(jinja: string, line: number): void {
    const turn = this.turns.at(-1);
    if (turn && turn.role !== "history") turn.text += jinja;
    else this.turns.push({ role: "user", text: jinja, line });
  }

  history(what: string, line: number): void {
    this.turns.push({ role: "history", text: "", line });
    this.warn(
      line,
      `${what} is left out. A chat session puts its history after the prompt's own turns, and can start from the messages that you have.`,
    );
  }

  /** A name that Jinja can read. Any change is listed once, and two variables never become one. */
  nameFor(written: string, line: number): string {
    const word = /^[A-Za-z_]\w*$/.test(written) ? written : asVariableName(written);
    const name = KEYWORD.test(word) ? `${word}_` : word;
    const before = this.#spellings.get(name);
    if (before === undefined && name !== written)
      this.warn(line, `The variable "${written}" is now "${name}".`);
    if (before !== undefined && before !== written)
      this.stop(line, `"${written}" and "${before}" would both be the variable "${name}". Rename one.`);
    this.#spellings.set(name, written);
    this.copyDefault(written, name);
    return name;
  }

  /** The variable, with its default if it has one. */
  variable(name: string): string {
    return this.defaults.has(name) ? `${name} | default(${literal(this.defaults.get(name))})` : name;
  }

  copyDefault(from: string, to: string): void {
    if (this.defaults.has(from)) this.defaults.set(to, this.defaults.get(from));
  }
}

/** Jinja that renders to exactly this text, also when a tag follows it. */
export function plain(text: string): string {
  return text.replace(/\{[{%#]|\{$/g, (opener) => `{{ "${opener}" }}`);
}

export function literal(value: unknown): string {
  return value === null || value === undefined ? "none" : JSON.stringify(value);
}

export function linesIn(text: string): number {
  return text.split("\n").length - 1;
}
