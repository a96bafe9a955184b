import type { ComponentChildren, VNode } from "preact";
import { Button, IconButton } from "../ui/button.tsx";

interface Props<Row> {
  /** Such as "rule". */
  noun: string;
  rows: Row[];
  onRows: (rows: Row[]) => void;
  /** What "Add" puts at the end. */
  blank: Row;
  readOnly: boolean;
  /** For rows whose order matters. */
  movable?: boolean;
  children: (row: Row, change: (fields: Partial<Row>) => void, index: number) => ComponentChildren;
}

/** A list of like fields that can be added to and removed from. */
export function Rows<Row>({ noun, rows, onRows, blank, readOnly, movable, children }: Props<Row>): VNode {
  return (
    <div class="stack">
      {rows.map((row, index) => (
        <div key={index} class="form-row">
          <div class="stack tight grow">
            {children(row, (fields) => onRows(rows.with(index, { ...row, ...fields })), index)}
          </div>
          {!readOnly && (
            <div class="stack tight">
              <IconButton
                label={`Remove ${noun} ${index + 1}`}
                icon="close"
                onClick={() => onRows(rows.toSpliced(index, 1))}
              />
              {movable && index > 0 && (
                <span class="upward">
                  <IconButton
                    label={`Move ${noun} ${index + 1} up`}
                    icon="left"
                    onClick={() => onRows(rows.toSpliced(index, 1).toSpliced(index - 1, 0, row))}
                  />
                </span>
              )}
            </div>
          )}
        </div>
      ))}
      {!readOnly && (
        <div>
          <Button icon="plus" onClick={() => onRows([...rows, blank])}>
            Add a {noun}
          </Button>
        </div>
      )}
    </div>
  );
}
