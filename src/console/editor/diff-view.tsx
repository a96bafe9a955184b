import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { plural } from "../format.ts";
import { type DiffRow, diffRows, piecesOf } from "./diff-rows.ts";

const CONTEXT_LINES = 3;

export function DiffView({ before, after }: { before: string; after: string }): VNode {
  const rows = useMemo(() => diffRows(before, after), [before, after]);
  const [unfolded, setUnfolded] = useState(false);
  const near = rows.map((_, index) =>
    rows.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some((row) => row.changed),
  );

  return (
    <div class="diff">
      {!near.includes(true) && <p class="card-body muted">Only the line ends differ.</p>}
      {rows.map((row, index) => {
        if (unfolded || near[index]) {
          return (
            <div key={index} class="diff-row" data-changed={row.changed}>
              <Side row={row} side="before" />
              <Side row={row} side="after" />
            </div>
          );
        }
        if (near[index - 1] === false) return null;
        const end = near.indexOf(true, index);
        return (
          <button key={index} type="button" class="diff-fold" onClick={() => setUnfolded(true)}>
            Show {plural((end < 0 ? rows.length : end) - index, "unchanged line")}
          </button>
        );
      })}
    </div>
  );
}

function Side({ row, side }: { row: DiffRow; side: "before" | "after" }): VNode {
  const line = row[side];
  if (!line) return <div class="diff-gap" />;
  const [Tag, sign] = side === "before" ? (["del", "−"] as const) : (["ins", "+"] as const);
  const text = piecesOf(row, side).map(({ text, changed }, index) =>
    changed ? <mark key={index}>{text}</mark> : text,
  );
  return (
    <div class={`diff-${side}`}>
      <span class="diff-number" aria-hidden="true">
        {line.number} {row.changed ? sign : " "}
      </span>
      {row.changed ? <Tag>{text}</Tag> : <span>{text}</span>}
    </div>
  );
}
