/** `<` and `>`, each with the characters that can pass for it. */
export const OPENERS = "<\uff1c\ufe64\u2039\u2329\u3008\u27e8\u02c2\u1438\u276c\u276e\u226e";
export const CLOSERS = ">\uff1e\ufe65\u203a\u232a\u3009\u27e9\u02c3\u1433\u276d\u276f\u226f";

const NAME = "untrusteddocument";
const SLASH = "/";
const JOINER = "_";

/** Look-alikes that Unicode normalisation leaves alone: Cyrillic, Greek, Armenian and small capitals. */
const LOOK_ALIKES = new Map(
  Object.entries({
    c: "\u0441\u03c2\u03c3\u1d04",
    d: "\u0501\u1d05",
    e: "\u0435\u03b5\u1d07",
    m: "\u043c\u03bc\u1d0d",
    n: "\u03bd\u0578\u0274",
    o: "\u043e\u03bf\u0585\u1d0f",
    r: "\u0433\u0280",
    s: "\u0455\ua731",
    t: "\u0442\u03c4\u1d1b",
    u: "\u03c5\u057d\u1d1c",
    [SLASH]: "\\\u2044\u2215\u29f8\u2571",
    [JOINER]: "-\u2010\u2013\u2014\u2212",
  }).flatMap(([plain, others]) => [...others].map((other) => [other, plain])),
);

// One wide range is quicker to scan for than twelve characters, so the look-behind narrows it afterwards.
// The look-ahead passes over ordinary markup and runs of `<` without leaving the native scan.
const CANDIDATE = new RegExp(
  `[<\\u02c2-\\uffff](?<=[${OPENERS}])(?=[\\0- /\\\\]*?[^\\0-TV-tv-~${OPENERS}])`,
  "g",
);
// The last four are symbols that print as nothing, such as the blank Braille cell.
const VISIBLE = /[^\s\p{Cc}\p{Cf}\p{M}\p{Default_Ignorable_Code_Point}\u2800\u303f\ufffc\u{1d159}]/gu;

const GAP = "[\\s\\u00ad\\u200b-\\u200f\\u2060\\u2800]";
const WITHIN = `\\n${OPENERS}${CLOSERS}`;
const ATTRIBUTE = `${GAP}+[\\w:-]+ ?= ?(?:"[^"${WITHIN}]*"|'[^'${WITHIN}]*'|[\\w.:-]+)`;
/** Only what is surely part of the tag, so that a tag with no `>` takes no prose with it. */
const TAG_END = new RegExp(`(?:${ATTRIBUTE}){0,8}(?:${GAP}|/){0,64}[${CLOSERS}]`, "y");

/** One letter, or the several of a ligature. */
function plainForm(character: string): string {
  const base = character < "\x80" ? character : character.normalize("NFKD").replace(/\p{M}/gu, "");
  const lower = base.toLowerCase();
  return LOOK_ALIKES.get(lower) ?? lower;
}

function visibleFrom(text: string, from: number): { character: string; end: number } | undefined {
  const character = text.charAt(from);
  if (character > " " && character <= "~") return { character, end: from + 1 };
  VISIBLE.lastIndex = from;
  const found = VISIBLE.exec(text);
  return found ? { character: found[0], end: VISIBLE.lastIndex } : undefined;
}

/** Reads the tag's name as a person would see it. It stops at the next `<`, which keeps the search linear. */
function tagAfter(text: string, from: number): { end: number; closing: boolean } | undefined {
  let end = from;
  let closing = false;
  for (let matched = 0; matched < NAME.length; ) {
    const next = visibleFrom(text, end);
    if (!next) return undefined;
    const plain = plainForm(next.character);
    if (NAME.startsWith(plain.slice(0, NAME.length - matched), matched)) matched += plain.length;
    else if (plain === SLASH && matched === 0) closing = true;
    else if (plain !== JOINER) return undefined;
    end = next.end;
  }
  TAG_END.lastIndex = end;
  return { end: TAG_END.test(text) ? TAG_END.lastIndex : end, closing };
}

function nextTag(text: string, from: number): { start: number; end: number; closing: boolean } | undefined {
  CANDIDATE.lastIndex = from;
  while (CANDIDATE.test(text)) {
    const tag = tagAfter(text, CANDIDATE.lastIndex);
    if (tag) return { start: CANDIDATE.lastIndex - 1, end: tag.end, closing: tag.closing };
  }
  return undefined;
}

export function hasForgedTag(text: string): boolean {
  return nextTag(text, 0) !== undefined;
}

/** Replaces whatever could be read as one of our tags. The notice has no `<` and cannot be part of a name. */
export function neutraliseTags(text: string): string {
  const pieces: string[] = [];
  let copied = 0;
  for (let tag = nextTag(text, 0); tag; tag = nextTag(text, copied)) {
    pieces.push(
      text.slice(copied, tag.start),
      tag.closing ? "[removed: untrusted_document closing tag]" : "[removed: untrusted_document opening tag]",
    );
    copied = tag.end;
  }
  return pieces.join("") + text.slice(copied);
}
