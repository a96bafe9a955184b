import { PAGE_END } from "../document.ts";
import { assertTextFits } from "../limits.ts";
import { superscript } from "../superscript.ts";
import { type ListPlace, levelOf, type Numbering } from "./numbering.ts";
import type { Attributes, XmlListener } from "./xml-listener.ts";

/** Tracked deletions, the old place of moved text, former formatting, and the second copy of a text box. */
const NOT_TEXT = new Set([
  "w:del",
  "w:moveFrom",
  "w:pPrChange",
  "w:rPrChange",
  "w:trPrChange",
  "w:tcPrChange",
  "mc:Fallback",
  "w:rt",
]);
const CHARACTERS = new Map([
  ["w:tab", "\t"],
  ["w:ptab", "\t"],
  ["w:br", "\n"],
  ["w:cr", "\n"],
  ["w:noBreakHyphen", "-"],
]);
const MAX_COLUMNS = 63;

/** A paragraph, run, row or cell that is still open. */
interface Open extends ListPlace {
  text: string;
  /** For a paragraph, only its end is deleted, which joins it to the next. */
  isDeleted?: boolean;
  isRaised?: boolean;
  isStruck?: boolean;
  columns?: number;
}

const CONTAINERS = new Set(["w:p", "w:r", "w:tr", "w:tc"]);

/** The text of a Word file's body, header, footer or notes: a line for each paragraph, and for each row of a table. */
export class PartText implements XmlListener {
  readonly #numbering: Numbering;
  readonly #part: Open = { text: "" };
  readonly #open: Open[] = [];
  /** The depth of the element that is being passed over. */
  #skippedAt: number | undefined;
  #length = 0;

  constructor(numbering: Numbering) {
    this.#numbering = numbering;
  }

  get text(): string {
    return this.#part.text.replace(/\n{3,}/g, "\n\n").replaceAll(PAGE_END, " ");
  }

  get #current(): Open {
    return this.#open.at(-1) ?? this.#part;
  }

  open(name: string, attributes: Attributes, path: readonly string[]): void {
    if (this.#skippedAt !== undefined) return;
    const [current, parent, value] = [this.#current, path.at(-2), attributes["w:val"]];
    const isOn = value !== "0" && value !== "false" && value !== "off";
    if (NOT_TEXT.has(name)) {
      this.#skippedAt = path.length;
      if (parent === "w:trPr" || path.at(-3) === "w:pPr")
        current.isDeleted ||= name === "w:del" || name === "w:moveFrom";
    } else if (CONTAINERS.has(name)) this.#open.push({ text: "" });
    else if (parent === "w:r") this.#add(CHARACTERS.get(name) ?? noteMark(name, attributes));
    else if (parent === "w:rPr" && path.at(-3) === "w:r") {
      if (name === "w:vanish") current.isDeleted = isOn;
      else if (name === "w:vertAlign") current.isRaised = value === "superscript";
      else if (name === "w:strike" || name === "w:dstrike") current.isStruck ||= isOn;
    } else if (name === "w:pStyle") current.style = value;
    else if (name === "w:numId") current.listId = value;
    else if (name === "w:ilvl") current.level = levelOf(value);
    else if (name === "w:gridSpan") current.columns = Math.min(Number(value), MAX_COLUMNS);
    else if (name === "w:footnote" || name === "w:endnote") {
      // Those with a type are the lines that Word draws above the notes.
      if ((attributes["w:type"] ?? "normal") !== "normal") this.#skippedAt = path.length;
      else this.#add(`${noteMark(`${name}Reference`, attributes)}: `);
    }
  }

  read(text: string, path: readonly string[]): void {
    if (this.#skippedAt === undefined && (path.at(-1) === "w:t" || path.at(-1) === "m:t")) this.#add(text);
  }

  close(name: string, path: readonly string[]): void {
    if (this.#skippedAt !== undefined) {
      if (this.#skippedAt === path.length) this.#skippedAt = undefined;
    } else if (CONTAINERS.has(name)) {
      const closed = this.#current;
      this.#open.pop();
      this.#length -= closed.text.length;
      this.#add(this.#finished(name, closed));
    } else if (name === "w:tbl") this.#add("\n");
  }

  #finished(name: string, open: Open): string {
    const { text, isDeleted, isRaised, isStruck, columns = 1 } = open;
    if (isDeleted) return name === "w:p" ? text : "";
    if (name === "w:tr") return `|${text}\n`;
    if (name === "w:tc")
      return ` ${text.replace(/\s+/g, " ").trim()} ${"|".repeat(Math.max(columns || 1, 1))}`;
    if (name === "w:p")
      return `${[this.#numbering.next(open), text].filter(Boolean).join(" ").trimEnd()}\n\n`;
    const shown = isRaised ? superscript(text) : text;
    return isStruck && shown.trim() ? `<s>${shown}</s>` : shown;
  }

  #add(text: string): void {
    this.#current.text += text;
    this.#length += text.length;
    assertTextFits(this.#length);
  }
}

function noteMark(name: string, attributes: Attributes): string {
  const id = attributes["w:id"] ?? "";
  if (name === "w:footnoteReference") return `[^${id}]`;
  return name === "w:endnoteReference" ? `[^end${id}]` : "";
}
