/** A raised "th" that extraction took from its number and left on a line of its own. */
const STRAY_SUFFIX = /\n(?:st|nd|rd|th)(?=\r?\n)/g;
const SUFFIX = /(?<=\d ?)(?:s ?t|n ?d|r ?d|t ?h)\b/g;
/** "M a r c h , 2 0 1 6". The letters show that the digits are one number. */
const SPACED_OUT = / [a-z] [a-z] [a-z](?: \S){0,20} \d \d(?!\S)/;
const SPACED_RUN = /(?<!\S)\S(?: \S(?!\S)){4,200}/g;
const WORD_JOINER = "\u2060";

export function hasPdfDamage(text: string): boolean {
  return text.search(STRAY_SUFFIX) !== -1 || SPACED_OUT.test(text);
}

/** The text with its ordinal suffixes blanked and its spaced-out runs joined. Every offset stays as it was. */
export function mended(text: string): string {
  const blank = (found: string): string => " ".repeat(found.length);
  return text
    .replace(STRAY_SUFFIX, blank)
    .replace(SUFFIX, blank)
    .replace(SPACED_RUN, (run) => (SPACED_OUT.test(` ${run}`) ? run.replaceAll(" ", WORD_JOINER) : run));
}
