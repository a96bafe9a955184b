import type { ComponentChildren, VNode } from "preact";
import type { Pages } from "../hooks/use-pages.ts";
import { Loaded } from "./loaded.tsx";
import { More } from "./more.tsx";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** `main` takes the spare width, and `end` suits figures and buttons. */
  kind?: "main" | "end";
  /** Left out at phone width. */
  minor?: boolean;
}

interface Props<Row> {
  columns: Column<Row>[];
  /** Shown in place of a table with no rows. */
  empty?: VNode;
  /** At phone width, each cell gets a line of its own. For rows with no column to spare. */
  stacked?: boolean;
}

export function Table<Row>({ columns, rows, empty, stacked }: Props<Row> & { rows: Row[] }): VNode {
  if (rows.length === 0 && empty) return empty;
  return (
    <div class="table" data-stacked={stacked}>
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind, minor }) => (
              <th key={title} scope="col" class={kind} data-minor={minor}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {columns.map(({ title, cell, kind, minor }) => (
                <td key={title} class={kind} data-title={title} data-minor={minor}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function PagedTable<Row>({ pages, ...table }: Props<Row> & { pages: Pages<Row> }): VNode {
  return (
    <Loaded query={pages} keepsData>
      {(rows) => (
        <>
          <Table rows={rows} {...table} />
          <More action={pages.more} />
        </>
      )}
    </Loaded>
  );
}

/** The whole row can be clicked. */
export function RowLink({ href, children }: { href: string; children: ComponentChildren }): VNode {
  return (
    <a class="row-link" href={href}>
      {children}
    </a>
  );
}
