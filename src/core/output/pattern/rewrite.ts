import type { Term } from "./parse.ts";

/** The highest count that the engine takes. */
export const MAX_COUNT = 1000;

const MIRRORED = new Map([
  ["^", "$"],
  ["$", "^"],
  ["\\A", "\\z"],
  ["\\z", "\\A"],
  ["(?=", "(?<="],
  ["(?!", "(?<!"],
]);

/** Matches a reversed text wherever `term` matches the text. Its lookaheads become lookbehinds. */
export function mirrored(term: Term): Term {
  if ("source" in term) return { ...term, source: MIRRORED.get(term.source) ?? term.source };
  const branches = term.branches.map((terms) => terms.map(mirrored).reverse());
  return { ...term, opening: MIRRORED.get(term.opening) ?? term.opening, branches };
}

/** Means the same as `term` on a text of at most `length` characters, which cannot exceed such a count. */
export function withoutCountsFrom(length: number, term: Term): Term {
  const max = term.max >= length ? Infinity : term.max;
  if ("source" in term) return { ...term, max };
  const branches = term.branches.map((terms) => terms.map((inner) => withoutCountsFrom(length, inner)));
  return { ...term, max, branches };
}

/** The term in the engine's syntax. */
export function formatPattern(term: Term): string {
  const { min, max } = term;
  if ("branches" in term) {
    const branches = term.branches.map((terms) => terms.map(formatPattern).join(""));
    return `${term.opening}${branches.join("|")})${countOf(min, max)}`;
  }
  // Zod's pattern for an emoji has this property in a class, and the engine lacks it.
  const source = term.source.replaceAll("\\p{Regional_Indicator}", (_, at) =>
    at === 0 ? "[\\x{1F1E6}-\\x{1F1FF}]" : "\\x{1F1E6}-\\x{1F1FF}",
  );
  return repeated(`(?${term.flags}:${source})`, min, max);
}

function countOf(min: number, max: number): string {
  return min === 1 && max === 1 ? "" : `{${min},${max === Infinity ? "" : max}}`;
}

/** Splits a count that is too high. A text can split only one way here, which keeps matching quick. */
function repeated(atom: string, min: number, max: number): string {
  if (min <= MAX_COUNT && (max <= MAX_COUNT || max === Infinity)) return atom + countOf(min, max);
  const long = `${atom}{${MAX_COUNT}}${repeated(atom, Math.max(0, min - MAX_COUNT), max - MAX_COUNT)}`;
  return min >= MAX_COUNT ? long : `(?:${atom}{${min},${MAX_COUNT - 1}}|${long})`;
}
