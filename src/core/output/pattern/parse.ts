import { RE2JS } from "re2js";

/** One part of a pattern, and how often it repeats. */
export type Term = (Atom | Group) & { min: number; max: number };

/** A character, a class or an anchor, with the flags that apply to it. */
export interface Atom {
  source: string;
  flags: string;
}

export interface Group {
  /** `(?:`, or the opening of a lookaround, such as `(?=` or `(?<!`. */
  opening: string;
  branches: Term[][];
}

const ESCAPE = /\\[pPx]\{[^}]*\}|\\[pP].|\\x\w\w|\\[0-7]{1,3}|\\./;
const CLASS = /\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]/;
const OPENING = /\(\?(?:<?[=!]|P?<\w+>|[imsU]*(?:-[imsU]+)?[:)])/;
const COUNT = /[*+?]|\{\d+,?\d*\}/;
const TOKEN = new RegExp(
  `(${ESCAPE.source}|${CLASS.source}|${OPENING.source}|${COUNT.source}|.)(?:(${COUNT.source})\\??)?`,
  "gsu",
);

/** The structure of a pattern in JavaScript's or RE2's syntax. What is inside an atom is left to the engine. */
export function parsePattern(source: string): Term {
  // Python writes the end of the text as \Z.
  const plain = source
    .replace(/(\\[pP]\{)(?:Script|sc)=/g, "$1")
    .replace(/\\./gs, (escaped) => (escaped === "\\Z" ? "\\z" : escaped));
  const re2 = RE2JS.translateRegExp(plain).replace(/\\Q(.*?)(?:\\E|$)|\\./gs, (whole, literal?: string) =>
    literal === undefined ? whole : RE2JS.quote(literal),
  );
  return readGroup(re2.matchAll(TOKEN), undefined, "");
}

/** Reads up to the closing bracket or, with no `opening`, to the end. */
function readGroup(tokens: Iterable<RegExpExecArray>, opening: string | undefined, outerFlags: string): Term {
  let terms: Term[] = [];
  const group = { opening: opening ?? "(?:", branches: [terms] };
  let flags = outerFlags;
  for (const [, token = "", count] of tokens) {
    if (token === ")" && opening) return { ...group, ...rangeOf(count) };
    if (token === ")") throw new SyntaxError("unexpected )");
    if (token === "[" || token === "\\") throw new SyntaxError(`nothing completes the last ${token}`);
    if (/^([*+?]|\{.+)$/.test(token) || (count && /^[(|]/.test(token))) {
      throw new SyntaxError(`nothing to repeat in ${token}${count ?? ""}`);
    }
    if (token === "|") {
      terms = [];
      group.branches.push(terms);
    } else if (!token.startsWith("(")) terms.push({ source: token, flags, ...rangeOf(count) });
    else if (token.endsWith(")")) flags = flagsAfter(token, flags);
    else terms.push(readGroup(tokens, /[=!]$/.test(token) ? token : "(?:", flagsAfter(token, flags)));
  }
  if (opening) throw new SyntaxError("missing closing )");
  return { ...group, min: 1, max: 1 };
}

/** Applies `(?i)`, `(?s-i:` and the like. */
function flagsAfter(opening: string, flags: string): string {
  const [, on = "", off = ""] = /^\(\?(\w*)-?(\w*)[:)]/.exec(opening) ?? [];
  return [..."ims"].filter((flag) => (flags + on).includes(flag) && !off.includes(flag)).join("");
}

function rangeOf(count = "{1}"): { min: number; max: number } {
  if (count.length === 1) return { min: count === "+" ? 1 : 0, max: count === "?" ? 1 : Infinity };
  const [min = "", max = min] = count.slice(1, -1).split(",");
  const range = { min: Number(min), max: Number(max || Infinity) };
  if (range.min > range.max) throw new SyntaxError(`${count} counts backwards`);
  return range;
}

/** The term, and every term inside it. */
export function termsIn(term: Term): Term[] {
  return "branches" in term ? [term, ...term.branches.flat().flatMap(termsIn)] : [term];
}
