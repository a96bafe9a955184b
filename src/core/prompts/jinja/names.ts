import { faultAt, type Source, type ValueUse, type Variable } from "../text.ts";
import { show, type Tag } from "./scan.ts";

/** How a name is read: as a value, under `default`, or in `is defined`. */
export type Use = "value" | "defaulted" | "tested";

/** The names that the template itself has bound, and whether on every path to here. */
export type Locals = Map<string, "always" | "sometimes">;

/** Each branch copies the locals, so their number bounds the time to compile. */
const MAX_LOCALS = 100;

/** Tells a template's own names from the caller's variables, while the template is compiled. */
export class Names {
  readonly source: Source;
  locals: Locals = new Map();
  readonly #variables = new Map<string, { offset: number; uses: Set<Use>; needs: Set<ValueUse> }>();

  constructor(source: Source) {
    this.source = source;
  }

  refuse(tag: Tag, problem: string): never {
    throw faultAt(this.source, tag.offset, `${show(tag)} ${problem}`);
  }

  read(tag: Tag, name: string, use: Use, need: ValueUse): void {
    if (tag.kind !== "print" || tag.code !== name) this.#checkTrusted(tag, name);
    const local = this.locals.get(name);
    if (local === "always") return;
    const variable = this.#variables.get(name) ?? { offset: tag.offset, uses: new Set(), needs: new Set() };
    variable.uses.add(local ? "defaulted" : use);
    if (use !== "tested") variable.needs.add(need);
    this.#variables.set(name, variable);
  }

  bind(tag: Tag, name: string): void {
    this.#checkTrusted(tag, name);
    this.locals.set(name, "always");
    if (this.locals.size > MAX_LOCALS)
      this.refuse(tag, `sets more than ${MAX_LOCALS} names. Gather some in one object.`);
  }

  /** Combines the locals of an `if`'s branches. A name is certain only if every branch binds it. */
  merge(paths: Locals[]): void {
    this.locals = new Map();
    for (const name of new Set(paths.flatMap((locals) => [...locals.keys()]))) {
      this.locals.set(name, paths.every((locals) => locals.get(name) === "always") ? "always" : "sometimes");
    }
  }

  get hasVariables(): boolean {
    return this.#variables.size > 0;
  }

  variables(): Variable[] {
    const variables = [...this.#variables].map(([name, { offset, uses, needs }]) => ({
      name,
      offset,
      required: uses.has("value") && !uses.has("tested"),
      needs: [...needs],
    }));
    return variables.sort((a, b) => a.offset - b.offset);
  }

  #checkTrusted(tag: Tag, name: string): void {
    if (!this.source.untrusted.has(name)) return;
    this.refuse(
      tag,
      `uses the untrusted variable "${name}". Write only {{ ${name} }}, so that its text is always wrapped.`,
    );
  }
}
