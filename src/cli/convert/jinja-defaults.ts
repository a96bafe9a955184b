import type { Conversion } from "./conversion.ts";

/** Jinja that is not run, so that a tag inside it is only text. */
const NOT_RUN = /(\{%-?\s*raw\s*-?%\}[\s\S]*?(?:\{%-?\s*endraw\s*-?%\}|$)|\{#[\s\S]*?(?:#\}|$))/;
const TAG = /\{[{%][\s\S]*?(?:[%}]\}|$)/g;
const LONE_VARIABLE = /(\{\{-?\s*)(\w+)(?=\s*-?\}\})/g;
const LONE_CONDITION = /(\{%-?\s*(?:el)?if\s+(?:not\s+)?)([\w.]+)(?=\s*-?%\})/g;
const LONE_LIST = /(\{%-?\s*for\s+\w+\s+in\s+)([\w.]+)(?=\s*-?%\})/g;

/**
 * Writes into a turn what Prompty does for a missing value: it takes the input's default or, as Python's Jinja does,
 * false in a condition and nothing in a loop.
 */
export function withDefaults(conversion: Conversion, text: string): string {
  const pieces = text.split(NOT_RUN);
  const isRun = (index: number): boolean => index % 2 === 0;
  // A variable that is only printed gets its default in place. Any other is set once, ahead of the first tag.
  const code = pieces
    .flatMap((piece, index) => (isRun(index) ? (piece.match(TAG) ?? []) : []))
    .map((tag) => tag.replace(LONE_VARIABLE, ""));
  const used = new Set(code.flatMap((tag) => tag.match(/(?<![\w.])[A-Za-z_]\w*/g) ?? []));
  const toSet = [...used].filter((name) => conversion.defaults.has(name));
  const firstWithTag = pieces.findIndex((piece, index) => isRun(index) && /\{[{%]/.test(piece));

  const setFirst = (opener: string, dash: string): string =>
    toSet.map((name) => `{%${dash} set ${name} = ${conversion.variable(name)} %}`).join("") + opener;
  const hasDefault = (name: string): boolean => conversion.defaults.has(name);
  return pieces
    .map((piece, index) => {
      if (!isRun(index)) return piece;
      const rewritten = piece
        .replace(
          LONE_VARIABLE,
          (_, start, name) => start + (toSet.includes(name) ? name : conversion.variable(name)),
        )
        .replace(
          LONE_CONDITION,
          (_, start, name) => start + (hasDefault(name) ? name : `(${name} is defined and ${name})`),
        )
        .replace(LONE_LIST, (_, start, name) => start + (hasDefault(name) ? name : `${name} | default([])`));
      return index === firstWithTag ? rewritten.replace(/\{[{%](-?)/, setFirst) : rewritten;
    })
    .join("");
}
