import { messageOf } from "../../core/errors.ts";
import { formatPath, type PathSegment } from "../../core/grounding/path.ts";
import { isObject } from "../../core/lib/json.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { badInput } from "../bad-input.ts";
import { assertIntact, readJsonCell } from "./cell.ts";
import { type Heading, placeAmong, readHeading } from "./headings.ts";
import { type Label, readLabels, UNLABELLED } from "./labels.ts";
import { CellNumber, NumberReader } from "./numbers.ts";
import type { Row } from "./rows.ts";
import type { Shape } from "./shape.ts";
import { readVariable } from "./variable.ts";

/** A row's values, each put where its column says. Nothing but the labels is checked yet. */
export interface SortedRow {
  single: Map<PathSegment, unknown>;
  variables: Map<PathSegment, unknown>;
  assert: Map<PathSegment, unknown>;
  labels: Label[];
}

/** The assertions whose cell may hold JSON, and how such a cell starts. */
const JSON_CELLS = new Map<PathSegment, RegExp>([
  ["contains", /^\[/],
  ["notContains", /^\[/],
  ["toolCalled", /^[[{]/],
]);

/** `shape` is that of the prompt's schema, and undefined for a text prompt. */
export function columnSorter(prompt: Prompt, shape: Shape | undefined): (row: Row) => SortedRow {
  const headings = new Map<string, Heading>();
  let fileNumbers: NumberReader | undefined;

  function put(
    sorted: SortedRow,
    [group = "", ...path]: PathSegment[],
    value: unknown,
    numbers: NumberReader | undefined,
  ): void {
    const cell = numbers && typeof value === "string" ? value : undefined;
    if (cell && group !== "notes") assertIntact(cell);
    if (group === "expected" && shape) {
      if (path.length === 0 && cell === "") return;
      sorted.labels.push(...readLabels(shape, path, value, numbers));
    } else if (group === "notes" || cell === "" || (value === null && path.length === 0)) {
      return;
    } else if (group === "expected") {
      if (path.length > 0 || isObject(value)) {
        throw badInput(
          `"${prompt.name}" answers in text, which has no fields. Use "assert", or give --schema.`,
        );
      }
      if (Array.isArray(value)) {
        throw badInput(
          'Expected one text. For several phrases use "assert.contains", and for a choice "assert.pattern".',
        );
      }
      if (cell !== UNLABELLED) setOnce(sorted.assert, "equals", String(value));
    } else if (group === "variables" || group === "assert") {
      const [name] = path;
      if (name === undefined) {
        const object = cell ? readJsonCell(cell) : value;
        if (!isObject(object)) throw badInput("Expected a JSON object.");
        for (const [key, child] of Object.entries(object)) setOnce(sorted[group], key, child);
      } else if (group === "variables") {
        setOnce(sorted.variables, name, cell ? readVariable(prompt, String(name), cell, numbers) : value);
      } else {
        const isJson = cell && JSON_CELLS.get(name)?.test(cell);
        setOnce(sorted.assert, name, isJson ? readJsonCell(cell) : value);
      }
    } else {
      setOnce(sorted.single, group, cell ? fromCell(group, cell) : value);
    }
  }

  return ({ entries, delimiter, sheetCells }) => {
    const sorted: SortedRow = { single: new Map(), variables: new Map(), assert: new Map(), labels: [] };
    if (delimiter) fileNumbers ??= new NumberReader(delimiter);
    const columns = entries.map(([column, value]) => {
      const heading = headings.get(column) ?? readHeading(column, prompt, shape);
      headings.set(column, heading);
      return { column, value, ...heading };
    });
    for (const { column, value, ...heading } of columns) {
      try {
        const { number, isPercent } = sheetCells?.get(column) ?? {};
        const numbers = number === undefined ? fileNumbers : new CellNumber(column, number, isPercent);
        put(sorted, placeAmong(heading, columns), value, numbers);
      } catch (error) {
        throw badInput(`${delimiter ? "column" : "key"} "${column}": ${messageOf(error)}`);
      }
    }
    const labelled = new Map<PathSegment, unknown>();
    for (const { path, value } of sorted.labels) setOnce(labelled, `expected.${formatPath(path)}`, value);
    return sorted;
  };
}

function fromCell(name: PathSegment, cell: string): unknown {
  if (name === "documents") return readJsonCell(cell);
  if (name !== "tags" && name !== "critical") return cell;
  return cell.startsWith("[") ? readJsonCell(cell) : cell.split(/\s*[,;]\s*/).filter(Boolean);
}

function setOnce(map: Map<PathSegment, unknown>, name: PathSegment, value: unknown): void {
  if (map.has(name)) throw badInput(`${String(name)} is given twice. Remove one.`);
  map.set(name, value);
}
