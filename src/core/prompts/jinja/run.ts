import { PreambleError } from "../../errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { MAX_RENDERED_LENGTH, type Piece, positionAt, type Source } from "../text.ts";
import { show, type Tag } from "./scan.ts";

// A deployed Worker's clock stands still while it computes, so work is counted and not timed.
const MAX_STEPS = 1_000_000;
const CHARACTERS_A_STEP = 16;

/** The names that `set` and `for` have bound. */
export interface Frame {
  names: Map<string, unknown>;
  outer?: Frame;
}

/** One rendering: its values, its output so far, and the work that it may still do. */
export class Run {
  readonly values: JsonObject;
  frame: Frame;
  /** The tag being run, which an error message points to. */
  tag: Tag = { kind: "print", code: "", offset: 0 };
  readonly #source: Source;
  readonly #pieces: Piece[] = [];
  #text = "";
  #length = 0;
  #steps = 0;

  constructor(source: Source, values: JsonObject, outer?: Frame) {
    this.#source = source;
    this.values = values;
    this.frame = { names: new Map(), outer };
  }

  lookUp(name: string): unknown {
    for (let frame: Frame | undefined = this.frame; frame; frame = frame.outer) {
      if (frame.names.has(name)) return frame.names.get(name);
    }
    return Object.hasOwn(this.values, name) ? this.values[name] : undefined;
  }

  /** Call before the work, so that nothing huge is ever built. */
  spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS) {
      this.fail(
        `Rendering passed ${MAX_STEPS.toLocaleString("en-US")} steps. Send less data, or prepare it in your code.`,
      );
    }
  }

  spendOnText(length: number): void {
    this.spend(length / CHARACTERS_A_STEP);
  }

  write(piece: Piece): void {
    this.#length += typeof piece === "string" ? piece.length : piece.text.length;
    if (this.#length > MAX_RENDERED_LENGTH) {
      this.fail(`The text passed ${MAX_RENDERED_LENGTH.toLocaleString("en-US")} characters. Send less data.`);
    }
    if (typeof piece === "string") {
      this.#text += piece;
      return;
    }
    if (this.#text) this.#pieces.push(this.#text);
    this.#pieces.push(piece);
    this.#text = "";
  }

  /** What `statement` writes, in place of writing it. It must write no untrusted piece. */
  capture(statement: (run: Run) => void): string {
    const before = this.#text;
    this.#text = "";
    statement(this);
    const captured = this.#text;
    this.#text = before;
    return captured;
  }

  output(): Piece[] {
    return this.#text ? [...this.#pieces, this.#text] : this.#pieces;
  }

  fail(
    problem: string,
    code: "prompt_render_failed" | "prompt_variable_missing" = "prompt_render_failed",
  ): never {
    const { field, text } = this.#source;
    const position = positionAt(text, this.tag.offset);
    const place = `Line ${position.line} of ${field === "system" ? "the system text" : field === "template" ? "the template" : `/${field}`}`;
    throw new PreambleError(code, `${place}, in ${show(this.tag)}: ${problem}`, {
      param: "/variables",
      details: { field, ...position },
    });
  }
}
