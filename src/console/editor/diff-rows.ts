import { diffArrays, diffWordsWithSpace } from "diff";
import { splitLines } from "./line-ends.ts";

/** A diff's cost grows with the square of the edits. Past this many, the texts show as replaced whole. */
const MAX_LINE_EDITS = 2000;
const MAX_WORD_EDITS = 200;

export interface Line {
  number: number;
  text: string;
}

export interface DiffRow {
  changed: boolean;
  before?: Line;
  after?: Line;
}

/** Side by side: each removed line faces the added line that took its place. */
export function diffRows(before: string, after: string): DiffRow[] {
  const [old, next] = [linesOf(before), linesOf(after)];
  const changes = diffArrays(old, next, {
    comparator: (a, b) => a.text === b.text,
    maxEditLength: MAX_LINE_EDITS,
  });
  if (!changes) return facing(old, next, true);

  const rows: DiffRow[][] = [];
  let [left, right, removed, added] = [0, 0, 0, 0];
  const take = (fromOld: number, fromNext: number, changed: boolean): void => {
    rows.push(facing(old.slice(left, left + fromOld), next.slice(right, right + fromNext), changed));
    [left, right, removed, added] = [left + fromOld, right + fromNext, 0, 0];
  };
  for (const change of changes) {
    if (change.removed) removed += change.count;
    else if (change.added) added += change.count;
    else {
      take(removed, added, true);
      take(change.count, change.count, false);
    }
  }
  take(removed, added, true);
  return rows.flat();
}

function linesOf(text: string): Line[] {
  return text ? splitLines(text).map((line, index) => ({ number: index + 1, text: line })) : [];
}

function facing(before: Line[], after: Line[], changed: boolean): DiffRow[] {
  const length = Math.max(before.length, after.length);
  return Array.from({ length }, (_, index) => ({ changed, before: before[index], after: after[index] }));
}

export type Piece = { text: string; changed: boolean };

/** One side of a row, cut into the words that changed and those that did not. */
export function piecesOf({ changed, before, after }: DiffRow, side: "before" | "after"): Piece[] {
  const words =
    changed &&
    before &&
    after &&
    diffWordsWithSpace(before.text, after.text, { maxEditLength: MAX_WORD_EDITS });
  if (!words) return [{ text: (side === "before" ? before : after)?.text ?? "", changed: false }];
  return words
    .filter(({ added, removed }) => !(side === "before" ? added : removed))
    .map(({ value, added, removed }) => ({ text: value, changed: added || removed }));
}
