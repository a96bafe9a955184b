import type { Block } from "./outline.ts";
import { oneLine } from "./values.ts";

export function toTerminal(blocks: Block[]): string {
  return `${blocks.map(layOut).join("\n\n")}\n`;
}

function layOut(block: Block): string {
  if (block.kind === "facts") return columns(block.facts);
  if (block.kind === "table") return columns([block.header, ...block.rows], block.align);
  return oneLine(block.text);
}

/** `align` has an `l` or an `r` for each column. */
export function columns(rows: string[][], align = ""): string {
  const cells = rows.map((row) => row.map(oneLine));
  const widths = cells[0]?.map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number): string =>
    align[column] === "r" ? cell.padStart(widths?.[column] ?? 0) : cell.padEnd(widths?.[column] ?? 0);
  return cells.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}
