import { type Character, character, GRADE, GRADE_MINUS, MAX_EXPANSION } from "./characters.ts";

/**
 * A text without what copying changes: case, quote style, Unicode form, spaces and dashes.
 * What separates or signs digits stays, so `1 25`, `1-25` and `125` remain three different keys.
 */
export interface Folded {
  text: string;
  key: string;
  /** For each unit of `key`, where its character starts in `text`; `BETWEEN` for a separator of digits. */
  origins: Int32Array;
}

export const BETWEEN = -1;

interface Draft {
  text: string;
  units: Uint16Array;
  origins: Int32Array;
  length: number;
}

/** A cache, filled on first use, for characters that always fold to the same single UTF-16 unit. */
const SHORTCUTS = new Uint16Array(0x10000);
const NONE = 0;
const SKIP = 1;

const MINUS_SIGN = new RegExp(
  String.raw`(?<![\p{L}\p{N}\p{Pd})%])[^—―](?=\p{Sc}?\.?\p{Nd})|(?<=${GRADE})${GRADE_MINUS}`,
  "uy",
);
const FOOTNOTE_MARK = /(?<=[.,;:][⁰¹²³⁴-⁹]{0,2})[⁰¹²³⁴-⁹]/y;
const STOP = /[.,](?!\d)/y;
const YEAR = /(?:19|20)\d\d(?!\d)/y;
const DOT_ABOVE = "\u0307";
const utf16 = new TextDecoder("utf-16le");

export function fold(text: string): Folded {
  const size = text.length + MAX_EXPANSION + 1;
  const draft = { text, units: new Uint16Array(size), origins: new Int32Array(size), length: 0 };
  for (let at = copyRun(draft, 0); at < text.length; at = copyRun(draft, at)) {
    const codePoint = text.codePointAt(at) ?? 0;
    addCharacter(draft, codePoint, at);
    at += codePoint > 0xffff ? 2 : 1;
  }
  return { text, key: utf16.decode(draft.units.subarray(0, draft.length)), origins: draft.origins };
}

/** A stretch of the key without its commas and full stops, so that "Acme, Inc." meets "Acme Inc". */
export function withoutStops({ text, key, origins }: Folded, from = 0, to = key.length): Folded {
  const kept = Array.from({ length: to - from }, (_, index) => from + index).filter((at) => {
    STOP.lastIndex = at;
    return !STOP.test(key);
  });
  return {
    text,
    key: kept.map((at) => key[at]).join(""),
    origins: Int32Array.from(kept, (at) => origins[at] ?? BETWEEN),
  };
}

/** The fast path: copies characters until one needs special handling, and returns its position. */
function copyRun(draft: Draft, from: number): number {
  const { text, units, origins } = draft;
  let { length } = draft;
  let at = from;
  for (; at < text.length; at++) {
    const unit = SHORTCUTS[text.charCodeAt(at)] ?? NONE;
    if (unit === NONE) break;
    units[length] = unit;
    origins[length] = at;
    // A branch here would be mispredicted at every word.
    length += Number(unit !== SKIP);
  }
  draft.length = length;
  return at;
}

function addCharacter(draft: Draft, codePoint: number, at: number): void {
  const char = character(codePoint);
  reserve(draft, draft.text.length - at + MAX_EXPANSION + 1);
  switch (char.kind) {
    case "dash":
      MINUS_SIGN.lastIndex = at;
      if (MINUS_SIGN.test(draft.text)) append(draft, "-", at);
      break;
    case "digit":
    case "raised":
      FOOTNOTE_MARK.lastIndex = at;
      if (char.kind === "raised" && FOOTNOTE_MARK.test(draft.text)) break;
      append(draft, separatorBefore(draft, char, at), BETWEEN);
      append(draft, char.folded, at);
      break;
    case "mark":
      for (const part of char.folded) addSorted(draft, part, at);
      break;
    default:
      append(draft, char.folded, at);
      if (char.folded.length <= 1 && (codePoint < 0xd800 || (codePoint > 0xdfff && codePoint <= 0xffff))) {
        SHORTCUTS[codePoint] = char.folded.charCodeAt(0) || SKIP;
      }
  }
}

/** What keeps a digit apart from the digit before it: `10-20`, `1 25`, `1, 250`, `1½` and `10²`. */
function separatorBefore(draft: Draft, digit: Character, at: number): string {
  const last = unitFromEnd(draft, 1);
  const punctuated = last === "." || last === ",";
  const back = punctuated ? 2 : 1;
  const unit = unitFromEnd(draft, back);
  if (unit < "0" || unit > "9") return "";

  const previous = draft.origins[draft.length - back] ?? 0;
  let separator = "";
  for (let between = previous + 1; between < at; between++) {
    const { kind } = character(draft.text.charCodeAt(between));
    if (kind === "dash") return "-";
    if (kind === "space") separator = " ";
  }
  if (punctuated) {
    YEAR.lastIndex = at;
    return last === "," && YEAR.test(draft.text) ? "" : separator;
  }
  if (separator || digit.folded.length > 1) return " ";
  return character(draft.text.codePointAt(previous) ?? 0).kind === digit.kind ? "" : "^";
}

/** The marks on one letter may be stored in any order, so they are sorted. */
function addSorted(draft: Draft, mark: string, at: number): void {
  if (mark === DOT_ABOVE && unitFromEnd(draft, 1) === "i") return;
  append(draft, mark, at);
  const { units, length } = draft;
  const unit = mark.charCodeAt(0);
  if (mark.length > 1 || character(unit).kind !== "mark") return;
  for (let place = length - 1; place > Math.max(0, length - 5); place--) {
    const before = units[place - 1] ?? 0;
    if (before <= unit || character(before).kind !== "mark") break;
    units[place] = before;
    units[place - 1] = unit;
  }
}

function unitFromEnd({ units, length }: Draft, back: number): string {
  return length < back ? "" : String.fromCharCode(units[length - back] ?? 0);
}

function append(draft: Draft, folded: string, origin: number): void {
  for (let index = 0; index < folded.length; index++) {
    draft.units[draft.length] = folded.charCodeAt(index);
    draft.origins[draft.length++] = origin;
  }
}

function reserve(draft: Draft, room: number): void {
  if (draft.length + room <= draft.units.length) return;
  const { units, origins } = draft;
  const size = Math.ceil((draft.length + room) * 1.5);
  draft.units = new Uint16Array(size);
  draft.origins = new Int32Array(size);
  draft.units.set(units);
  draft.origins.set(origins);
}
