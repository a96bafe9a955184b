// A gap may hold Markdown's emphasis, as in "shall **not** assign".
const GAP = String.raw`[\s*_]{1,80}`;
/** A gap that does not lead to a new entry, as the line break in "Claim denied⏎John Smith" does. */
const SAME_CLAUSE = String.raw`(?:[ *_]{1,8}|:${GAP}|${GAP}(?=\p{Ll}))`;
const words = (phrases: string): string => String.raw`(?<!\p{L})(?:${phrases.replaceAll(" ", GAP)})`;
/** Either case for the first letter, or all capitals. Case is not ignored, as the next word's case is evidence. */
const cased = (phrases: string): string =>
  phrases
    .split("|")
    .map(
      (phrase) =>
        `[${phrase.charAt(0).toUpperCase()}${phrase.charAt(0)}]${phrase.slice(1)}|${phrase.toUpperCase()}`,
    )
    .join("|");

const NOT = new RegExp(
  String.raw`(?<=(?:(?<![a-z])(?:(?<!\bor\s)not|cannot|never|non\**-?)|n['’]t)${GAP}|\bnon\*+-|[不非未無无没]|否认)`,
  "iy",
);
// Only before a word in lower case: "No 5" and "No Acme employee" negate no value.
const NO = new RegExp(
  `(?<=${words(cased("no|nor|neither|without|sans|sin|sem|senza|geen|nicht|ohne|pas de"))}${GAP})[a-z]`,
  "uy",
);

const QUALIFIER = "(?:[A-Za-z]{3,14} ){0,2}";
const FINDING = cased("evidence|signs?|history|hx|symptoms?|complaints?|indications?|episodes?|findings?");
/** Phrases that deny what follows them, and each item of a list that follows them. */
const DENIES = words(
  [
    cased("denies|denying|deny|negative for|free of|absence of|rules out|ruled out|never had"),
    // Not "denied on 3 May".
    String.raw`(?:${cased("denied")})(?! (?:on|by|in|at|for|as|due|because|and)\b)`,
    `(?:${cased("no|without|not? any")}) ${QUALIFIER}(?:${FINDING}) (?:${cased("of|for")})`,
  ].join("|"),
);
const DENIES_NEXT = words(
  `${cased("no known|no longer|no new|no acute|no significant|no prior|no further|unable to|keine?[mnrs]?")}|(?:not|NOT) (?:${cased("an?|any|have|been|yet")})`,
);
const FILLER = `(?:(?:any|having|an?|recent|acute|active|ANY)${GAP}){0,2}`;
const DENIED = new RegExp(`(?<=(?:${DENIES}|${DENIES_NEXT})${SAME_CLAUSE}${FILLER})\\p{L}`, "uy");

/** Words that end a denial's list: "denies fever, reports a cough". */
const TURN = String.raw`(?:but|however|though|although|except|yet|reports?|reported|endorses?|admits?|states?|notes?|complains?|has|had|have|is|are|was|were|does|with|positive|shall|will|may|he|she|they|patient|pt|takes?|taking|on|the|that|all)\b`;
const ITEM = String.raw`(?!${TURN})[a-z/-]{2,20}(?:\s(?!${TURN})[a-z/-]{2,20}){0,3}`;
const ITEMS = String.raw`${SAME_CLAUSE}${FILLER}${ITEM}(?:,\s${ITEM}){0,8}`;
// After a bare "no", only "or" shows a list: "no distress, lungs clear" denies one thing.
const DENIED_IN_LIST = new RegExp(
  String.raw`(?<=${DENIES}${ITEMS}(?:,|,?\s(?:n?or|and))\s|${words("[Nn]o")}${ITEMS},?\sn?or\s)(?!${TURN})[a-z]`,
  "uy",
);
const IN_NO_LIST = new RegExp(
  String.raw`(?<=${words("[Nn]o")}${ITEMS},\s)${ITEM}(?:,\s${ITEM}){0,8},?\sn?or\s`,
  "uy",
);

const NEGATED_AFTER =
  /(?<=\b(?:shall|will|may|must|can|[cw]ould|should|is|are|was|were|do|does|did|has|have))[\s*_]{1,80}(?:not|never)(?![a-z])| (?:(?:was|is|were|has been) )?ruled out\b/iy;

/** Whether a negation just outside `text.slice(start, end)` reverses it. */
export function isNegated(text: string, start: number, end: number): boolean {
  const matchesAt = (sticky: RegExp, at: number): boolean => {
    sticky.lastIndex = at;
    return sticky.test(text);
  };
  return (
    [NOT, NO, DENIED, DENIED_IN_LIST, IN_NO_LIST].some((before) => matchesAt(before, start)) ||
    matchesAt(NEGATED_AFTER, end)
  );
}
