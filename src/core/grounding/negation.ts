import { matchesAt } from "./characters.ts";

// A gap may hold Markdown's emphasis, as in "shall **not** assign".
const GAP = String.raw`[\s*_]{1,80}`;
/** A gap that does not lead to a new entry, as the line break in "Claim denied⏎John Smith" does. */
const SAME_CLAUSE = `(?:[ *_]{1,8}|:${GAP}|${GAP}(?=[a-z]))`;
const words = (phrases: string): string => `(?<![A-Za-zÀ-ÿ])(?:${phrases.replaceAll(" ", GAP)})`;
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

/** "No Chest Pain" as an entry of its own, and "There is no MRSA". Not "Invoice No ACME" or "No Acme employee". */
const NO_ENTRY =
  /(?<=(?:^|[\n.;,•*-])\s{0,8}(?:N[Oo]|no) |\b(?:is|was|are|were|has|shows) no )[A-Z][A-Za-z]+\b(?![/-]?\d)/y;
const SENTENCE_GOES_ON =
  / (?!(?:(?:is|was|are|were) )?(?:seen|noted|found|present|identified|detected)\b)[a-z]/y;

const QUALIFIER = "(?:[A-Za-z]{2,14} ){0,2}";
const FINDING = cased("evidence|signs?|history|hx|symptoms?|complaints?|indications?|episodes?|findings?");
/** Phrases that deny what follows them, and each item of a list that follows them. */
const DENIES = words(
  [
    cased("denies|denying|deny|negative for|neg for|free of|absence of|rules out|ruled out|never had"),
    // Not "denied on 3 May".
    String.raw`(?:${cased("denied")})(?! (?:on|by|in|at|for|as|due|because|and)\b)`,
    `(?:${cased("no|without|not? any")}) ${QUALIFIER}(?:${FINDING}) (?:${cased("of|for|to suggest|suggestive of")})`,
    `(?:${cased("not")}) (?:${cased("report|endorse|show|reveal|demonstrate|consistent with|suggestive of|allergic to")})`,
    `(?:${cased("no")}) ${QUALIFIER}(?:${cased("allergy|allergies")}) (?:${cased("to")})`,
  ].join("|"),
);
const DEGREE = cased(
  "known|new|acute|significant|prior|further|focal|large|obvious|definite|apparent|gross|active|recent",
);
const DENIES_NEXT = words(
  `${cased("no longer|unable to|w/o|not taking|not on|no longer taking|no longer on|keine?[mnrs]?")}|(?:${cased("no|without")}) (?:${DEGREE})|(?:not|NOT) (?:${cased("an?|any|have|been|yet")})`,
);
const FILLER = `(?:(?:any|having|an?|recent|acute|active|focal|ANY)${GAP}){0,2}`;
const DENIED = new RegExp(`(?<=(?:${DENIES}|${DENIES_NEXT})${SAME_CLAUSE}${FILLER})\\p{L}`, "uy");

/** Words that end a denial's list: "denies fever, reports a cough". */
const TURN = String.raw`(?:${cased("but|however|though|although|except|yet|reports?|reported|endorses?|admits?|states?|notes?|complains?|has|had|have|is|are|was|were|does|with|positive|shall|will|may|he|she|they|patient|pt|takes?|taking|on|the|that|all")})\b`;
const WORD = `(?!${TURN})[A-Za-z/-]{2,20}`;
const ITEM = String.raw`${WORD}(?:\s${WORD}){0,3}`;
/** An item starts with a capital only if the one before it does: not the name or sign in "denies fever, BP 120". */
const ITEM_START = String.raw`(?:[a-z]|(?<=[A-Z][A-Za-z]{1,20},?\s(?:(?:or|and)\s)?)[A-Z][A-Za-z]+\b(?![:\s]*\d))`;
const ITEMS = String.raw`${SAME_CLAUSE}${FILLER}${ITEM}(?:,\s${ITEM}){0,8}`;
// After a bare "no", only "or" shows a list: "no distress, lungs clear" denies one thing.
const DENIED_IN_LIST = new RegExp(
  String.raw`(?<=${DENIES}${ITEMS}(?:,|,?\s(?:n?or|and|OR|AND))\s|${words("[Nn]o")}${ITEMS},?\sn?or\s)(?!${TURN})${ITEM_START}`,
  "uy",
);
const IN_NO_LIST = new RegExp(
  String.raw`(?<=${words("[Nn]o")}${ITEMS},\s)${ITEM}(?:,\s${ITEM}){0,8},?\sn?or\s`,
  "uy",
);

const NEGATED_AFTER =
  /(?<=\b(?:shall|will|may|must|can|[cw]ould|should|is|are|was|were|do|does|did|has|have))[\s*_]{1,80}(?:not|never)(?![a-z])| (?:(?:was|is|were|has been) )?ruled out\b/iy;

// The long patterns take milliseconds to compile, so they run only near a word that they need.
const MAY_DENY = /\b(?:den[iy]|not?\b|negative|free|absence|rule|never|neg |w\/o|without|unable|kein)/i;
const AFTER_LIST_MARK = /(?<=(?:,|\s(?:n?or|and))\s)[a-z]/iy;
const PHRASE_REACH = 120;
const LIST_REACH = 400;

/** Whether a negation just outside `text.slice(start, end)` reverses it. */
export function isNegated(text: string, start: number, end: number): boolean {
  const startsAfter = (negation: RegExp): boolean => matchesAt(negation, text, start);
  const mayDeny = (reach: number): boolean => MAY_DENY.test(text.slice(Math.max(0, start - reach), start));
  if (startsAfter(NOT) || startsAfter(NO) || matchesAt(NEGATED_AFTER, text, end)) return true;
  if (startsAfter(NO_ENTRY) && !matchesAt(SENTENCE_GOES_ON, text, end)) return true;
  if (mayDeny(PHRASE_REACH) && startsAfter(DENIED)) return true;
  return (
    startsAfter(AFTER_LIST_MARK) && mayDeny(LIST_REACH) && [DENIED_IN_LIST, IN_NO_LIST].some(startsAfter)
  );
}
