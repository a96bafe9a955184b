import { decodeHTMLStrict } from "entities/decode";

/** A text as a reader of its Markdown or HTML sees it. */
export interface Rendered {
  text: string;
  /** Each piece of markup that was replaced, in order. */
  edits: Edit[];
}

interface Edit {
  /** Where the replacement ends in the rendered text, and its length. */
  end: number;
  length: number;
  /** Where the markup stands in the original. */
  from: number;
  to: number;
}

/** Markup that stands for a character: `\$` and `&amp;`. */
export const ESCAPES = /\\[!-/:-@[-`{-~]|&#?\w{1,32};/g;

const INLINE_TAG = "a|b|i|u|em|strong|span|code|font|mark";
const BLOCK_TAG = "t[dhr]|table|thead|tbody|br|p|div|li|[ou]l|h[1-6]";
const LINK = String.raw`\[(?=[^[\]\n]{0,300}\]\()|\]\([^()\n]{0,500}\)`;

/** That, and markup that is not shown. Struck-out and raised text keep their tags, which change the meaning. */
export const ALL_MARKUP = new RegExp(
  String.raw`${ESCAPES.source}|${LINK}|\x60|</?(?:${INLINE_TAG}|${BLOCK_TAG})(?:[\s/][^<>]{0,300})?>`,
  "gi",
);
const CELL = /^<\/?t[dh]\b/i;
const BLOCK = new RegExp(String.raw`^</?(?:${BLOCK_TAG})\b`, "i");

export function render(original: string, markup = ESCAPES): Rendered {
  const edits: Edit[] = [];
  let removed = 0;
  const text = original.replace(markup, (written, from: number) => {
    const shown = shownFor(written);
    const to = from + written.length;
    removed += written.length - shown.length;
    if (shown !== written) edits.push({ end: to - removed, length: shown.length, from, to });
    return shown;
  });
  return { text, edits };
}

function shownFor(markup: string): string {
  if (markup.startsWith("\\")) return markup.slice(1);
  if (markup.startsWith("&")) return decodeHTMLStrict(markup);
  if (CELL.test(markup)) return "|";
  return BLOCK.test(markup) ? "\n" : "";
}

/** Where a stretch of the rendered text stands in the original. */
export function originalRange(edits: Edit[], start: number, end: number): { start: number; end: number } {
  return { start: originOf(edits, start).from, end: originOf(edits, end - 1).to };
}

function originOf(edits: Edit[], at: number): { from: number; to: number } {
  // A binary search for the last edit that starts at or before this place.
  let [low, high] = [0, edits.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const { end = 0, length = 0 } = edits[middle] ?? {};
    if (end - length <= at) low = middle + 1;
    else high = middle;
  }
  const edit = edits[low - 1];
  if (edit && at < edit.end) return edit;
  const from = edit ? edit.to + at - edit.end : at;
  return { from, to: from + 1 };
}
