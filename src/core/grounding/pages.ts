import { PAGE_END } from "../documents/document.ts";

/** How many lines at each end of a page may be its header or footer. */
const EDGE_LINES = 4;
const MAX_LINE_LENGTH = 200;

interface Line {
  start: number;
  text: string;
  /** Two lines that share a key are the same header or footer. */
  keys: string[];
}

/** The page of an offset, from 1. Undefined for a text that has no pages. */
export function pageAt(text: string, offset: number): number | undefined {
  let end = text.indexOf(PAGE_END);
  if (end < 0) return undefined;
  let page = 1;
  for (; end >= 0 && end < offset; end = text.indexOf(PAGE_END, end + 1)) page++;
  return page;
}

/**
 * The text with its running headers and footers blanked, so that a sentence reads on across a page break. They are
 * the lines at a page's edge that stand at another page's too, but for the page number. Every offset stays as it was.
 */
export function withoutFooters(text: string): string {
  if (!text.includes(PAGE_END)) return text;
  const pages = text.split(PAGE_END).map((page, index) => ({ page, edges: edgesOf(page, index + 1) }));
  const pagesWith = new Map<string, number>([["#0", 1]]);
  for (const { edges } of pages) {
    for (const key of new Set(edges.flat().flatMap(({ keys }) => keys)))
      pagesWith.set(key, (pagesWith.get(key) ?? 0) + 1);
  }
  const isOwn = ({ keys }: Line): boolean => keys.every((key) => pagesWith.get(key) === 1);

  const blanked = pages.map(({ page, edges }) => {
    let rest = page;
    for (const edge of edges) {
      for (const line of edge) {
        if (isOwn(line)) break;
        rest =
          rest.slice(0, line.start) +
          " ".repeat(line.text.length) +
          rest.slice(line.start + line.text.length);
      }
    }
    return rest;
  });
  return blanked.join(PAGE_END);
}

/** A page's first and last lines, each from the outside in. */
function edgesOf(page: string, number: number): Line[][] {
  const lines = [...page.matchAll(/\S.*/g)];
  return [lines.slice(0, EDGE_LINES), lines.slice(-EDGE_LINES).reverse()].map((edge) =>
    edge.map(({ 0: text, index: start }) => ({ start, text, keys: keysOf(text, number) })),
  );
}

/** The line itself, and the line with each number as its distance from the page's own. "Page 3 of 9" on page 3 is "#0". */
function keysOf(line: string, page: number): string[] {
  if (line.length > MAX_LINE_LENGTH) return [];
  const bare = line.replace(/\bpage\b|(?:\bof|\/) ?\d+\s*$|[\s\p{Pd}]/giu, "");
  const numbered = [...bare.matchAll(/\d+/g)].map(
    ({ 0: digits, index }) =>
      `${bare.slice(0, index)}#${Number(digits) - page}${bare.slice(index + digits.length)}`,
  );
  return [line.trim(), ...numbered];
}
