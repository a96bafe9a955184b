import { isObject } from "../../core/json.ts";
import { formatPath, parsePath, type Step } from "../../core/output/grounding/path.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { Assertions } from "../assertions.ts";
import { badInput, messageOf } from "../text-file.ts";
import { readJsonCell, readVariable } from "./cell.ts";
import { type Label, readLabels } from "./labels.ts";
import type { Row } from "./rows.ts";
import type { Shape } from "./shape.ts";

const SINGLE = ["id", "document", "documentPath", "documents", "question", "tags", "critical"];
/** These hold an object, or are spread over columns such as `expected.total`. */
const GROUPS = ["variables", "expected", "assert", "notes"];
const ASSERTIONS = Object.keys(Assertions.shape);

/** A row's values, each put where its column says. Nothing but the labels is checked yet. */
export interface Sorted {
  single: Map<Step, unknown>;
  variables: Map<Step, unknown>;
  assert: Map<Step, unknown>;
  labels: Label[];
}

/** `shape` is that of the prompt's schema, and undefined for a text prompt. */
export function columnSorter(prompt: Prompt, shape: Shape | undefined): (row: Row) => Sorted {
  const places = new Map<string, Step[]>();

  function put(sorted: Sorted, [group = "", ...path]: Step[], value: unknown, delimiter?: string): void {
    const cell = delimiter && typeof value === "string" ? value : undefined;
    if (group === "expected" && shape) {
      if (path.length === 0 && cell === "") return;
      sorted.labels.push(...readLabels(shape, path, value, delimiter));
    } else if (group === "notes" || cell === "" || (value === null && path.length === 0)) {
      return;
    } else if (group === "expected") {
      if (path.length > 0 || isObject(value)) {
        throw badInput(
          `"${prompt.name}" answers in text, which has no fields. Use "assert", or give --schema.`,
        );
      }
      setOnce(sorted.assert, "equals", String(value));
    } else if (group === "variables" || group === "assert") {
      const [name] = path;
      if (name === undefined) {
        const object = cell ? readJsonCell(cell) : value;
        if (!isObject(object)) throw badInput("Expected a JSON object.");
        for (const [key, child] of Object.entries(object)) setOnce(sorted[group], key, child);
      } else if (group === "variables") {
        setOnce(sorted.variables, name, cell ? readVariable(prompt, String(name), cell) : value);
      } else {
        setOnce(
          sorted.assert,
          name,
          cell?.startsWith("[") && /contains/i.test(String(name)) ? readJsonCell(cell) : value,
        );
      }
    } else {
      setOnce(sorted.single, group, cell ? fromCell(group, cell) : value);
    }
  }

  return ({ entries, delimiter }) => {
    const sorted: Sorted = { single: new Map(), variables: new Map(), assert: new Map(), labels: [] };
    // Where labels go by bare names, a field of the schema that is called "tags" or "notes" is meant too.
    const isBare = !entries.some(([column]) => /^expected\b/i.test(column));
    for (const [column, value] of entries) {
      const place = places.get(column) ?? placeOf(column, prompt, shape);
      places.set(column, place);
      const field = isBare && /^(tags|notes)$/i.test(column) && spelledLike(column, shape?.keys ?? []);
      try {
        put(sorted, field ? ["expected", field] : place, value, delimiter);
      } catch (error) {
        throw badInput(`${delimiter ? "column" : "key"} "${column}": ${messageOf(error)}`);
      }
    }
    const labelled = new Map<Step, unknown>();
    for (const { path, value } of sorted.labels) setOnce(labelled, `expected.${formatPath(path)}`, value);
    return sorted;
  };
}

/** A bare name is a variable of the prompt if it has one, then one of ours, then a field of the schema. */
function placeOf(column: string, prompt: Prompt, shape: Shape | undefined): Step[] {
  const variable = spelledLike(column, prompt.variables);
  const field = spelledLike(column, shape?.keys ?? []);
  if (variable && field)
    throw badInput(
      `"${column}" is both a variable and a field. Write variables.${variable} or expected.${field}.`,
    );
  if (variable) return ["variables", variable];
  const single = spelledLike(column, SINGLE);
  if (single) return [single];

  const [first = "", ...rest] = parsePath(column);
  const group = spelledLike(first, GROUPS);
  if (group) {
    const [name, ...deeper] = rest;
    const names =
      group === "variables" ? prompt.variables : group === "assert" ? ASSERTIONS : (shape?.keys ?? []);
    if (deeper.length > 0 && (group === "variables" || group === "assert")) {
      throw badInput(
        `"${column}" reaches inside a value. Give the whole of ${group}.${String(name)} as JSON.`,
      );
    }
    return name === undefined ? [group] : [group, spelledLike(name, names) ?? name, ...deeper];
  }
  if (field) return ["expected", field];
  const known = [...SINGLE, ...GROUPS, ...prompt.variables, ...(shape?.keys ?? [])].join(", ");
  throw badInput(
    `"${column}" is not a column of this golden set. It takes ${known}. Write expected.NAME for a field that the schema lacks, and notes.NAME for a column to ignore.`,
  );
}

/** `Start Date` is `start_date`, as headings are typed by hand. */
function spelledLike(given: Step, names: string[]): string | undefined {
  const fold = (name: Step): string =>
    String(name)
      .replace(/[\s_-]/g, "")
      .toLowerCase();
  return names.find((name) => name === given) ?? names.find((name) => fold(name) === fold(given));
}

function fromCell(name: Step, cell: string): unknown {
  if (name === "documents") return readJsonCell(cell);
  if (name !== "tags" && name !== "critical") return cell;
  return cell.startsWith("[") ? readJsonCell(cell) : cell.split(/\s*[,;]\s*/).filter(Boolean);
}

function setOnce(map: Map<Step, unknown>, name: Step, value: unknown): void {
  if (map.has(name)) throw badInput(`${String(name)} is given twice. Remove one.`);
  map.set(name, value);
}
