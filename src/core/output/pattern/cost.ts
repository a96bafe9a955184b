// The engine cannot be stopped part-way, so what it will spend on a pattern is worked out beforehand.

import { type Atom, type Term, termsIn } from "./parse.ts";
import { MAX_COUNT } from "./rewrite.ts";

/** The engine writes out `{1,900}` as 900 copies. */
function copiesOf({ min, max }: Term): number {
  return Math.max(1, max === Infinity ? min : max);
}

/** The states of the compiled pattern. */
export function sizeOf(term: Term): number {
  const inner = "branches" in term ? term.branches.flat() : [];
  return copiesOf(term) * inner.reduce((sum, part) => sum + sizeOf(part), 1);
}

/** The least and the most characters that can come ahead of a place in the pattern. */
type Offsets = [least: number, most: number];
const ANYWHERE: Offsets = [0, Infinity];

/** The most states that are live at one character. In `^.{1,9000}` only one copy of the dot ever is. */
export function widthOf(term: Term): number {
  return measure(term, ANYWHERE).width;
}

function measure(term: Term, before: Offsets): { width: number; after: Offsets } {
  const [least, most] = before;
  if ("source" in term) {
    const isStart = term.source === "\\A" || (term.source === "^" && !term.flags.includes("m"));
    if (isStart && term.min > 0) return { width: 1, after: [0, 0] };
    const width = Math.min(copiesOf(term), 2 * (most - least + 1));
    return { width, after: isAnchor(term) ? before : [least + term.min, most + term.max] };
  }
  if (term.max > 1) return { width: sizeOf(term), after: ANYWHERE };

  const isLookaround = term.opening !== "(?:";
  const ends = term.min === 0 ? [before] : [];
  let width = 1;
  for (const branch of term.branches) {
    let offsets = isLookaround ? ANYWHERE : before;
    for (const inner of branch) {
      const measured = measure(inner, offsets);
      width += measured.width;
      offsets = measured.after;
    }
    ends.push(offsets);
  }
  const after: Offsets = [Math.min(...ends.map(([low]) => low)), Math.max(...ends.map(([, high]) => high))];
  return { width, after: isLookaround ? before : after };
}

function isAnchor({ source }: Atom): boolean {
  return /^([$^]|\\[AbBz])$/.test(source);
}

/** A Unicode property such as `\p{L}` takes as long to compile as this many characters take to fold. */
const PROPERTY_COST = 10_000;
/** The last character that has another case. */
const LAST_CASED = 0x1e943;
const MEMBER = /\\x\{\w+\}|\\x\w\w|\\[0-7]{1,3}|\\.|./.source;
const RANGE = new RegExp(`(${MEMBER})(?:-(?!\\]$)(${MEMBER}))?`, "gsu");

/** The characters that the engine visits to build the classes. Under `(?i)` it folds each one of a range. */
export function classCostOf(pattern: Term): number {
  let total = 0;
  for (const term of termsIn(pattern)) {
    if ("branches" in term) continue;
    const { source, flags } = term;
    let cost = 10 * source.length + PROPERTY_COST * (source.match(/\\p/gi)?.length ?? 0);
    for (const [, first = "", last] of flags.includes("i") ? source.matchAll(RANGE) : []) {
      if (last) cost += Math.max(0, Math.min(codePointOf(last), LAST_CASED) - codePointOf(first));
    }
    total += cost * (2 * Math.ceil(copiesOf(term) / MAX_COUNT) - 1);
  }
  return total;
}

/** Exact for hex escapes and plain characters. Any other escape is near enough to the start of Unicode. */
function codePointOf(member: string): number {
  if (!member.startsWith("\\x")) return member.replace(/^\\/, "").codePointAt(0) ?? 0;
  return Number.parseInt(member.replace(/^\\x\{?/, ""), 16) || 0;
}
