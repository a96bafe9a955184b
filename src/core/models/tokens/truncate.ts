import type { Model } from "../catalog.ts";
import { prefixEstimator } from "./estimate.ts";

/** Places to stop, best first: a paragraph's end, a sentence's, a line's, a word's. Each finds the last one. */
const STOPS = [
  /^.*\S(?=[ \t]*\r?\n[ \t]*\r?\n)/s,
  /^.*(?:[.!?…؟।]["'”’»)\]]?(?=\s)|[。！？][」』”）]?(?=.))/s,
  /^.*\S(?=[ \t]*\r?\n)/s,
  /^.*\S(?=\s)(?!(?<=\d)\s\d{3}\b)/s,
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

const NUMBER_WORD =
  "\\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|hundred|thousand|lakh|crore|" +
  "(?:twen|thir|four|for|fif|six|seven|eigh|nine)(?:teen|ty)|(?:m|b|tr)illi\\p{L}+|mio|mrd|[mb]n)\\b";
const OPEN_NUMBER = new RegExp(
  `(?:(?:[\\p{N}〇一二三四五六七八九十百千万萬億亿]|${NUMBER_WORD})(?:[\\s.,'’/:-]|\\b(?:and|a|point)\\b)*)+$`,
  "iu",
);
/** The end of a sentence, or of a line that the next does not go on from. */
const CLOSED = new RegExp(`(?<=\\.)\\s|[ \\t]*\\r?\\n(?![ \\t]*(?:\\d{3}\\b|${NUMBER_WORD}))`, "iuy");
const LONGEST_NUMBER = 120;

/** "USD 1.5| million" would read, and be grounded, as another amount, so the whole of it goes. */
function beforeNumber(text: string, cut: number): number {
  CLOSED.lastIndex = cut;
  if (CLOSED.test(text)) return cut;
  const start = Math.max(0, cut - 2 * LONGEST_NUMBER);
  const tail = text.slice(start, cut);
  const open = OPEN_NUMBER.exec(tail);
  // A run as long as that is a list of numbers, with no better place in it.
  if (!open || open[0].length > LONGEST_NUMBER) return cut;
  return start + tail.slice(0, open.index).trimEnd().length;
}

function longestFit(length: number, fits: (length: number) => boolean): number {
  let [low, high] = [0, length];
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** The length of a prefix that fits. It ends at a good stop, if `enough` accepts that, and never in a character or a number. */
export function findCut(
  text: string,
  fits: (length: number) => boolean,
  enough: (length: number) => boolean = () => true,
): number {
  if (fits(text.length)) return text.length;
  const end = longestFit(text.length, fits);
  const cleanCut = (index: number): number => characterStart(text, beforeNumber(text, index));
  const stop = cleanCut(stopBefore(text, end));
  let cut = enough(stop) ? stop : cleanCut(end);
  // A shorter prefix can cost a token more than a longer one, as it can in a real tokenizer.
  while (cut > 0 && !fits(cut)) cut = cleanCut(cut - 1);
  return cut;
}

/** A prefix within `maxTokens` that ends with a paragraph or a sentence where one is near. */
export function truncateToTokens(text: string, maxTokens: number, model?: string | Model): string {
  const tokensOf = prefixEstimator(text, model);
  return text.slice(
    0,
    findCut(text, (length) => tokensOf(length) <= maxTokens),
  );
}
