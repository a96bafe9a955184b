import { GRADE, GRADE_MINUS, matchesAt } from "./characters.ts";
import { isNegated } from "./negation.ts";

/** Scripts that run words together, or join particles to them, so that a quote may stop at any letter. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}`;
const WORD = String.raw`[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]`;
const HYPHEN = String.raw`[\-‐‑\u00ad]`;
const IN_NUMBER = "[.,'’\\/:–٫٬．]";
const GROUP_SPACE = String.raw`[ \u00a0\u2009\u202f]`;
const GROUP_START = String.raw`(?<![\d.,\/\-])\d{1,3}`;

/** A group of thousands, unless it may be the price after a quantity: "2 450.00", "2 450,00 900,00". */
const GROUP = String.raw`(?![1-9]\d\d(?:\.\d|,\d\d\D{1,5}\d))\d{3}(?!\d)`;

/** Places where a quote may not start or end, each as patterns for the text before and after it. */
const JOINTS = [
  [String.raw`${WORD}\p{Cf}?`, String.raw`\p{Cf}?${WORD}`],
  ["", String.raw`[\p{M}\u1160-\u11ff]`],
  // non|-exclusive and non-|exclusive, also across a line break.
  [WORD, String.raw`${HYPHEN}(?:${WORD}|\s{1,80}\p{Ll})`],
  [`${WORD}${HYPHEN}`, WORD],
  [String.raw`\p{L}${HYPHEN}\s{1,80}`, String.raw`\p{Ll}`],
  ["[nN]", String.raw`['’][tT]\b`],
  // 125|,000 and 125,|000, then the same with a space for the comma.
  [String.raw`\p{Nd}`, String.raw`${IN_NUMBER}\p{Nd}`],
  [String.raw`\p{Nd}${IN_NUMBER}`, String.raw`\p{Nd}`],
  [GROUP_START, `${GROUP_SPACE}${GROUP}`],
  [`${GROUP_START}${GROUP_SPACE}`, GROUP],
  // BBB|+, C+|+ and AB|-
  [String.raw`\p{L}(?:-?\d|\+)?\**`, String.raw`\+(?![\p{L}\p{N}])`],
  [GRADE, GRADE_MINUS],
  // C|#
  [String.raw`\b[A-G]`, String.raw`#(?! ?\d)`],
  // -|5 and .|5
  [String.raw`(?<![\p{L}\p{N}\p{Pd}.\)%])[\-–−.]`, String.raw`\p{Sc}?\p{Nd}`],
];
const JOINT = new RegExp(JOINTS.map(([before, after]) => `(?<=${before})(?=${after})`).join("|"), "vy");
/** A till prints a label, a currency, a tax code or a time against its value, and a quote may leave it. */
const BESIDE_VALUE = new RegExp(
  [
    // RM|33.90, TOTAL|33.90 and 2.80|SR
    String.raw`(?<=\b(?:RM|Rp|Rs|[A-Z]{3}))\d+[.,]\d`,
    String.raw`(?<=\b[A-Z](?:[A-Z]{3,12}|[a-z]{2,12}))\d+[.,]\d\d(?![.,]?\d)`,
    String.raw`(?<=\d\.\d\d)-?[A-Z]{1,3}\b`,
    // DATE-|25/12/2018|-10:45
    String.raw`(?<=\b(?:DATE|Date)-?)\d\d?[/.-]`,
    String.raw`(?<=[/.-]\d{4})-?\d\d:\d\d`,
  ].join("|"),
  "y",
);
/** The minus that a text value leaves out: HCV|-. */
const MINUS_AFTER = /(?<=\b[A-Z][A-Z\d]{1,3})[-−](?=$|[ .,;)])/y;

// Affixes that a value may omit: PO-|12345 and Delaware|-based. Not COVID-|19 or royalty|-free.
const SERIES = /(?<=\b([A-Z]{1,5}-?))\d{4}/y;
const ATTRIBUTE = /-(?:based|owned|registered|incorporated|domiciled|headquartered|listed|denominated)\b/iy;

// A selection that misses by one letter: T|his, Agreemen|t, t|his. Not n|ever, a|typical, canno|t or eight|y.
const ONE_LETTER_LATE = /(?<=\b[b-mo-zB-MO-Z])[a-z]{2}/y;
const ONE_LETTER_SHORT = /(?<=[a-z]{5})(?<!canno|eight)[a-z](?![a-z])/y;
const ONE_LETTER_OVER = /(?<=[\s(][b-z])[a-z]/y;

/** Whether `text.slice(start, end)` keeps its words and numbers whole, and a negation that touches it. */
function hasCleanEdges(text: string, start: number, end: number): boolean {
  const cuts = (at: number): boolean => matchesAt(JOINT, text, at) && !matchesAt(BESIDE_VALUE, text, at);
  return !(cuts(start) || cuts(end) || isNegated(text, start, end));
}

/** The same for a quote, which may be one letter out at either edge. */
export function hasQuotableEdges(text: string, start: number, end: number): boolean {
  const wordStart = matchesAt(ONE_LETTER_LATE, text, start) ? start - 1 : start;
  if (matchesAt(ONE_LETTER_SHORT, text, end)) return hasCleanEdges(text, wordStart, end + 1);
  return hasCleanEdges(text, wordStart, matchesAt(ONE_LETTER_OVER, text, end) ? end - 2 : end);
}

/** The same for a text value within its quote. `isMinus` says that the value ends in a minus. */
export function hasValueEdges(text: string, start: number, end: number, isMinus: boolean): boolean {
  const hasMinus = /[-−–‐‑]/.test(text.slice(end - 1, end + 1));
  if (isMinus ? !hasMinus : matchesAt(MINUS_AFTER, text, end)) return false;
  SERIES.lastIndex = start;
  const wordStart = start - (SERIES.exec(text)?.[1]?.length ?? 0);
  return hasCleanEdges(text, wordStart, matchesAt(ATTRIBUTE, text, end) ? ATTRIBUTE.lastIndex : end);
}
