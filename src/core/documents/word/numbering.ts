import type { Attributes, XmlListener } from "./xml-listener.ts";

/** Where a paragraph stands in a list, as it or its style says. */
export interface ListPlace {
  listId?: string;
  level?: number;
  style?: string;
}

interface Level {
  start: number;
  format: string;
  /** Such as `%1.%2`, where `%1` is the number at the first level. */
  pattern: string;
  /** Writes every level in digits: "Section 4.01" under "Article IV". */
  isLegal?: boolean;
  style?: string;
}

/** Lists that share a definition count on from each other. */
interface Definition {
  levels: Level[];
  counts: (number | undefined)[];
  /** The list style that holds its levels. */
  linkedStyle?: string;
}

interface List {
  definition?: string;
  levels: Level[];
  /** By level. Each applies once, at the list's first paragraph on that level. */
  restarts: (number | undefined)[];
}

const LEVELS = 9;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** Word stores no clause numbers such as "12.3(a)". It counts them from `numbering.xml` and `styles.xml`, as this does. */
export class Numbering implements XmlListener {
  readonly #definitions = new Map<string | undefined, Definition>();
  readonly #lists = new Map<string | undefined, List>();
  readonly #styles = new Map<string | undefined, ListPlace>();
  #definition: Definition = { levels: [], counts: [] };
  #list: List = { levels: [], restarts: [] };
  #level: Level = { start: 0, format: "", pattern: "" };
  #levelIndex = 0;
  #style: ListPlace = {};

  open(name: string, attributes: Attributes, path: readonly string[]): void {
    const value = attributes["w:val"];
    if (name === "w:lvl" || name === "w:lvlOverride") this.#levelIndex = levelOf(attributes["w:ilvl"]);
    if (name === "w:style") {
      this.#style = {};
      this.#styles.set(attributes["w:styleId"], this.#style);
    } else if (path[1] === "w:style") {
      if (name === "w:basedOn") this.#style.style = value;
      else if (name === "w:numId") this.#style.listId = value;
      else if (name === "w:ilvl") this.#style.level = levelOf(value);
    } else if (name === "w:abstractNum") {
      this.#definition = { levels: [], counts: [] };
      this.#definitions.set(attributes["w:abstractNumId"], this.#definition);
    } else if (name === "w:num") {
      this.#list = { levels: [], restarts: [] };
      this.#lists.set(attributes["w:numId"], this.#list);
    } else if (name === "w:lvl") {
      this.#level = { start: 0, format: "decimal", pattern: "" };
      (path[1] === "w:num" ? this.#list : this.#definition).levels[this.#levelIndex] = this.#level;
    } else if (name === "w:abstractNumId") this.#list.definition = value;
    else if (name === "w:numStyleLink") this.#definition.linkedStyle = value;
    else if (name === "w:startOverride") this.#list.restarts[this.#levelIndex] = startOf(value);
    else if (name === "w:start") this.#level.start = startOf(value);
    else if (name === "w:numFmt") this.#level.format = value ?? "decimal";
    else if (name === "w:lvlText") this.#level.pattern = value?.slice(0, 100) ?? "";
    else if (name === "w:isLgl") this.#level.isLegal = true;
    else if (name === "w:pStyle") this.#level.style = value;
  }

  /** Counts a paragraph and returns its label, which is empty outside a list. */
  next(place: ListPlace): string {
    const { listId, level } = this.#withStyles(place);
    const list = listId === undefined ? undefined : this.#lists.get(listId);
    const definition = list && this.#definitionOf(list);
    if (!list || !definition) return "";
    const { counts, levels } = definition;
    const levelAt = (index: number): Level | undefined => list.levels[index] ?? levels[index];
    const depth =
      level ??
      Math.max(
        0,
        levels.findIndex((each) => place.style && each?.style === place.style),
      );
    const own = levelAt(depth);
    if (!own) return "";

    for (let above = 0; above < depth; above++) counts[above] ??= levelAt(above)?.start;
    counts[depth] = list.restarts[depth] ?? (counts[depth] ?? own.start - 1) + 1;
    counts.length = depth + 1;
    list.restarts[depth] = undefined;
    if (own.format === "bullet") return "•";
    return own.pattern.replace(/%([1-9])/g, (_, digit) => {
      const format = levelAt(digit - 1)?.format;
      return written(counts[digit - 1] ?? 1, own.isLegal && format !== "decimalZero" ? "decimal" : format);
    });
  }

  #definitionOf(list: List): Definition | undefined {
    const own = this.#definitions.get(list.definition);
    if (!own?.linkedStyle) return own;
    return this.#definitions.get(this.#lists.get(this.#styles.get(own.linkedStyle)?.listId)?.definition);
  }

  #withStyles({ listId, level, style }: ListPlace): ListPlace {
    // Styles may be based on each other in a circle.
    for (let steps = 0; style !== undefined && listId === undefined && steps < 20; steps++) {
      const base = this.#styles.get(style);
      [listId, level, style] = [base?.listId, level ?? base?.level, base?.style];
    }
    return { listId, level };
  }
}

export function levelOf(value: string | undefined): number {
  return Math.min(Math.max(0, Math.trunc(Number(value)) || 0), LEVELS - 1);
}

function startOf(value: string | undefined): number {
  return Number.isSafeInteger(Number(value)) ? Number(value) : 0;
}

function written(count: number, format = "decimal"): string {
  if (format === "none") return "";
  if (format === "decimalZero") return String(count).padStart(2, "0");
  const [, letterCase, kind] = /^(lower|upper)(Letter|Roman)$/.exec(format) ?? [];
  if (!kind || count < 1 || count > 4000) return String(count);
  const letter = String.fromCharCode(97 + ((count - 1) % 26));
  const text = kind === "Roman" ? roman(count) : letter.repeat(Math.ceil(count / 26));
  return letterCase === "upper" ? text.toUpperCase() : text;
}

function roman(count: number): string {
  const [letters, value] = ROMAN.find(([, value]) => value <= count) ?? [];
  return letters && value ? letters + roman(count - value) : "";
}
