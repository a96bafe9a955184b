export type Kind = "plain" | "space" | "dash" | "invisible" | "digit" | "raised" | "mark";

export interface Character {
  kind: Kind;
  /** What the character is compared as. */
  folded: string;
}

/** No character folds to more units than this, so a folded text has a known bound. */
export const MAX_EXPANSION = 5;

/** White space, and characters that are only layout: Markdown's emphasis and table rules, blanks and bullets. */
export const SPACE = /[\s\p{Cc}\u200b*_|•‣⁃■□▪○●◦\uf0a7\uf0b7]/u;

/** A rating, a blood group or a marker, after which a dash is a minus: BBB-, AB-, HER2-. Not "Exhibit A- Fees". */
export const GRADE = String.raw`(?<![\p{L}\p{N}]|(?:Exhibit|EXHIBIT|Schedule|SCHEDULE|Annex|Appendix|Part|Block|BLOCK|Lot|LOT|Unit|UNIT) )(?:A{1,3}|B{1,3}|C{1,3}|AB|[DFO]|Rh|ER|PR|HER2|HIV)`;
/** The minus of a grade. Not the hyphen of A-1, A-⏎1 or A-rated. */
export const GRADE_MINUS = String.raw`[\-−–‐‑](?![\p{L}\p{N}\p{Pd}]|(?<=\b[A-Z].)\s*\n\s*\d)`;

const QUOTE_MARK = /["'`´ʼ′«»‹›‘-‟「-』〝-〟＂＇｢｣]/;
const DECIMAL_DIGIT = /\p{Nd}/u;

const known = new Map<number, Character>();

export function character(codePoint: number): Character {
  let found = known.get(codePoint);
  if (!found) {
    found = classify(String.fromCodePoint(codePoint));
    if (known.size < 0x10000) known.set(codePoint, found);
  }
  return found;
}

function classify(char: string): Character {
  if (SPACE.test(char)) return { kind: "space", folded: "" };
  if (/[\p{Pd}−]/u.test(char)) return { kind: "dash", folded: "" };
  if (/\p{Default_Ignorable_Code_Point}|\u0640/u.test(char)) return { kind: "invisible", folded: "" };
  if (QUOTE_MARK.test(char)) return { kind: "plain", folded: "'" };
  if (DECIMAL_DIGIT.test(char)) return { kind: "digit", folded: asciiDigit(char) };
  if (char === "⁻") return { kind: "plain", folded: char };

  // Through upper case, so that ß meets SS and ς meets σ.
  const cased = char.normalize("NFKD").toLowerCase().toUpperCase().toLowerCase();
  const folded = cased.replace(/\s/g, "").replace("⁄", "/").replace("i\u0307", "i");
  if (folded === "" || folded.length > MAX_EXPANSION) return { kind: "plain", folded: char };
  if (/^\d/.test(folded)) return { kind: "raised", folded };
  return { kind: /\p{M}/u.test(folded) ? "mark" : "plain", folded };
}

/** Unicode lays every script's digits out in runs of ten, from zero. */
export function asciiDigit(digit: string): string {
  const codePoint = digit.codePointAt(0) ?? 0;
  let zero = codePoint;
  while (DECIMAL_DIGIT.test(String.fromCodePoint(zero - 1))) zero--;
  return String((codePoint - zero) % 10);
}

export function matchesAt(sticky: RegExp, text: string, at: number): boolean {
  sticky.lastIndex = at;
  return sticky.test(text);
}
