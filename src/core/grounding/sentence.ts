/** How far a sentence is followed on each side of its quote. */
const REACH = 300;

const ABBREVIATION = String.raw`\b(?:[A-Za-z]|Inc|Ltd|Co|Corp|Nos?|Mrs?|Ms|Dr|St|Art|Sec|vs)`;
const SENTENCE_END = new RegExp(
  String.raw`(?<!${ABBREVIATION})[.!?]["'”’)]?(?=\s+[^\s\p{Ll}])|[。！？।؟]|\n[ \t\r]*\n`,
  "gu",
);

/** The sentence or sentences that hold `text.slice(start, end)`, as the document has them. */
export function sentenceAround(text: string, start: number, end: number): string {
  const offset = Math.max(0, start - REACH);
  const window = text.slice(offset, end + REACH);
  let from = 0;
  let to = window.length;
  for (const stop of window.matchAll(SENTENCE_END)) {
    const after = stop.index + stop[0].length;
    if (offset + after <= start) from = after;
    if (offset + after >= end) {
      to = after;
      break;
    }
  }
  // The window may have cut a surrogate pair.
  return window
    .slice(from, to)
    .replace(/^\p{Cs}|\p{Cs}$/gu, "")
    .trim();
}
