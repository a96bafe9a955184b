import { PAGE_END } from "../../core/documents/formats.ts";

/** The browser lays out only the passages that are on the screen. */
const PASSAGE_LENGTH = 3000;

export interface Quote {
  path: string;
  start: number;
  end: number;
}

export interface Span {
  text: string;
  /** The fields whose quotes cover it. Quotes may overlap. */
  paths: string[];
}

export interface Passage {
  start: number;
  spans: Span[];
}

/** Where each page begins. Empty for a text that has no pages. */
export function pageStarts(text: string): number[] {
  const starts = Array.from(text.matchAll(new RegExp(PAGE_END, "g")), ({ index }) => index + 1);
  return starts.length > 0 ? [0, ...starts] : [];
}

/** The whole text, in order. A passage begins at each of `breaks`, and a span wherever a quote starts or ends. */
export function passagesOf(text: string, quotes: Quote[], breaks: number[]): Passage[] {
  const passages: Passage[] = [];
  for (let start = 0; start < text.length; ) {
    const end = Math.min(endOfPassage(text, start), ...breaks.filter((at) => at > start));
    const inside = quotes.filter((quote) => quote.start < end && quote.end > start);
    const edges = inside.flatMap((quote) => [Math.max(quote.start, start), Math.min(quote.end, end)]);
    const cuts = [...new Set([start, ...edges, end])].sort((a, b) => a - b);
    const spans = cuts.slice(0, -1).map((from, index) => ({
      text: text.slice(from, cuts[index + 1]),
      paths: inside.filter((quote) => quote.start <= from && from < quote.end).map(({ path }) => path),
    }));
    passages.push({ start, spans });
    start = end;
  }
  return passages;
}

/** At a line's end, where the cut cannot be seen. Failing that, after a space, or at least between characters. */
function endOfPassage(text: string, start: number): number {
  const from = start + PASSAGE_LENGTH;
  if (from + 2 * PASSAGE_LENGTH >= text.length) return text.length;
  const ahead = text.slice(from, from + 2 * PASSAGE_LENGTH);
  const after = ahead.indexOf("\n") + 1 || ahead.indexOf(" ") + 1;
  return from + (after || (/^[\udc00-\udfff]/.test(ahead) ? 1 : 0));
}
