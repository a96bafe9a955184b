import type { Model } from "../models/catalog.ts";
import { lengthWithin } from "./tokens.ts";

/** Places to stop, best first: a paragraph's end, a sentence's, a line's, a word's. Each finds the last one. */
const STOPS = [
  /^.*\S(?=[ \t]*\r?\n[ \t]*\r?\n)/s,
  /^.*(?:[.!?…؟।]["'”’»)\]]?(?=\s)|[。！？][」』”）]?(?=.))/s,
  /^.*\S(?=[ \t]*\r?\n)/s,
  /^.*\S(?=\s)/s,
];

/** The most that a better stop may cost: a quarter of the text that fits, and 600 characters. */
const reachOf = (length: number): number => Math.min(600, Math.floor(length / 4));

let graphemes: Intl.Segmenter | undefined;

/** The start of the character at `index`, as a reader sees it: with its accents, or a whole emoji sequence. */
function characterStart(text: string, index: number): number {
  if (/^[ -~][\n\r -~]$/.test(text.slice(index - 1, index + 1))) return index;
  graphemes ??= new Intl.Segmenter();
  return graphemes.segment(text.slice(0, index + 2)).containing(index)?.index ?? index;
}

function stopBefore(text: string, end: number): number {
  const start = end - reachOf(end);
  const tail = text.slice(start, end + 1);
  for (const stop of STOPS) {
    const found = stop.exec(tail);
    if (found) return start + found[0].length;
  }
  return end;
}

/** The longest prefix within `maxTokens` that splits no character. */
export function cutToTokens(text: string, maxTokens: number, model?: string | Model): string {
  return text.slice(0, characterStart(text, lengthWithin(text, maxTokens, model)));
}

/** A prefix within `maxTokens` that ends with a paragraph or a sentence where one is near. */
export function truncateToTokens(text: string, maxTokens: number, model?: string | Model): string {
  const end = lengthWithin(text, maxTokens, model);
  return end === text.length ? text : text.slice(0, characterStart(text, stopBefore(text, end)));
}
