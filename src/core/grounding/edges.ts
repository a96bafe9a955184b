/** Scripts that run words together, or join particles to them, so that a quote may stop at any letter. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}`;
const WORD = String.raw`[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]`;
const HYPHEN = String.raw`[\-‐‑\u00ad]`;
const IN_NUMBER = "[.,'’\\/:–٫٬．]";
const GROUP_SPACE = String.raw`[ \u00a0\u2009\u202f]`;
const GROUP_START = String.raw`(?<![\d.,\/\-])\d{1,3}`;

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
  [GROUP_START, String.raw`${GROUP_SPACE}\d{3}(?!\d)`],
  [`${GROUP_START}${GROUP_SPACE}`, String.raw`\d{3}(?!\d)`],
  // -|5 and .|5
  [String.raw`(?<![\p{L}\p{N}\p{Pd}.\)%])[\-–−.]`, String.raw`\p{Sc}?\p{Nd}`],
];
const JOINT = new RegExp(JOINTS.map(([before, after]) => `(?<=${before})(?=${after})`).join("|"), "vy");

// A gap may hold Markdown's emphasis, as in "shall **not** assign".
const AFTER_NEGATION =
  /(?<=(?:(?<![a-z])(?:(?<!\bor\s)not|cannot|never|non\**-?)|n['’]t)[\s*_]{1,80}|\bnon\*+-|[不非未無无没])/iy;
// Only before a word in lower case: "No 5" and "No Acme employee" negate no value.
const AFTER_NO = /(?<=(?<![A-Za-z])[Nn]o[\s*_]{1,80})[a-z]/y;
const BEFORE_NEGATION =
  /(?<=\b(?:shall|will|may|must|can|[cw]ould|should|is|are|was|were|do|does|did|has|have))[\s*_]{1,80}(?:not|never)(?![a-z])/iy;

// Affixes that a value may omit: PO-|12345 and Delaware|-based. Not COVID-|19 or royalty|-free.
const SERIES = /(?<=\b([A-Z]{1,5}-?))\d{4}/y;
const ATTRIBUTE = /-(?:based|owned|registered|incorporated|domiciled|headquartered|listed|denominated)\b/iy;

// A selection that misses by one letter: T|his, Agreemen|t, t|his. Not n|ever, a|typical, canno|t or eight|y.
const ONE_LETTER_LATE = /(?<=\b[b-mo-zB-MO-Z])[a-z]{2}/y;
const ONE_LETTER_SHORT = /(?<=[a-z]{5})(?<!canno|eight)[a-z](?![a-z])/y;
const ONE_LETTER_OVER = /(?<=[\s(][b-z])[a-z]/y;

/** Whether `text.slice(start, end)` keeps its words and numbers whole, and a negation that touches it. */
function hasCleanEdges(text: string, start: number, end: number): boolean {
  return !(
    matchesAt(JOINT, text, start) ||
    matchesAt(JOINT, text, end) ||
    matchesAt(AFTER_NEGATION, text, start) ||
    matchesAt(AFTER_NO, text, start) ||
    matchesAt(BEFORE_NEGATION, text, end)
  );
}

/** The same for a quote, which may be one letter out at either edge. */
export function hasQuotableEdges(text: string, start: number, end: number): boolean {
  const wordStart = matchesAt(ONE_LETTER_LATE, text, start) ? start - 1 : start;
  if (matchesAt(ONE_LETTER_SHORT, text, end)) return hasCleanEdges(text, wordStart, end + 1);
  return hasCleanEdges(text, wordStart, matchesAt(ONE_LETTER_OVER, text, end) ? end - 2 : end);
}

/** The same for a text value within its quote. */
export function hasValueEdges(text: string, start: number, end: number): boolean {
  SERIES.lastIndex = start;
  const wordStart = start - (SERIES.exec(text)?.[1]?.length ?? 0);
  return hasCleanEdges(text, wordStart, matchesAt(ATTRIBUTE, text, end) ? ATTRIBUTE.lastIndex : end);
}

function matchesAt(sticky: RegExp, text: string, at: number): boolean {
  sticky.lastIndex = at;
  return sticky.test(text);
}
