import { RE2JS, RE2JSException } from "re2js";
import { invalidField } from "../../errors.ts";
import type { StepBudget } from "../step-budget.ts";

const MAX_PATTERN_LENGTH = 2000;
const MAX_TOTAL_SIZE = 20_000;
const MAX_COUNT = 1000;

/** An escape, a class, a count or any one character. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\{(\d+),?(\d*)\}|./gs;
const COUNTED = /(\\[pPu]\{[^}]*\}|\\u\w{4}|\\x\w\w|\\.|\[(?:\\.|[^\]\\])*\]|.)(?:\{(\d+)(,?)(\d*)\})?/gsu;

/** Advice for a refused pattern, chosen by matching the engine's error message. */
const CURES: [cause: RegExp, cure: string][] = [
  [/repeat count/, `A group repeats at most ${MAX_COUNT} times, nested counts multiplied. Use maxLength.`],
  [/\(\?P?<[=!]/, "There is no lookbehind. Put what must come before into the pattern itself."],
  [
    /\(\?[=!]/,
    "A lookahead must come straight after the opening ^. For a decimal with a limit on its digits, use a pattern such as ^-?\\d{1,8}(\\.\\d{1,2})?$.",
  ],
  [/\\[1-9k]/, "There are no backreferences. Write out the alternatives, or use a rule."],
];

export type PatternSource = { source: string; pointer: string };
export type Pattern = (text: string, budget: StepBudget) => boolean;

/** Compiles users' patterns for an engine that takes linear time. Together they must stay small. */
export function compilePatterns(sources: PatternSource[]): Map<string, Pattern> {
  const compiled = new Map<string, Pattern>();
  let total = 0;
  for (const { source, pointer } of sources) {
    if (compiled.has(source)) continue;
    if (source.length > MAX_PATTERN_LENGTH) {
      throw invalidField(pointer, `A pattern has at most ${MAX_PATTERN_LENGTH} characters.`);
    }
    const size = expandedSize(source);
    total += size;
    if (total > MAX_TOTAL_SIZE) {
      throw invalidField(
        pointer,
        `The patterns have over ${MAX_TOTAL_SIZE} characters together, with their counts written out. Replace counts such as {1,900} with maxLength.`,
      );
    }
    const parts = splitLookaheads(source).map((part) => ({
      ...part,
      program: compile(part.source, pointer),
    }));
    compiled.set(source, (text, budget) => {
      budget.spend(1 + (text.length * size) / 100);
      return parts.every(({ program, expected }) => program.test(text) === expected);
    });
  }
  return compiled;
}

/** The engine writes out `{1,900}` as 900 copies, so a pattern is measured before it takes the memory. */
function expandedSize(source: string): number {
  // Under (?i) the engine folds the case of every character in a class.
  const classSize = /\(\?[a-z]*i/.test(source) ? 100 : 1;
  const groupStarts: number[] = [];
  let size = 0;
  let last = 0;
  for (const [token, least, most] of source.matchAll(TOKEN)) {
    if (least !== undefined) {
      size += last * Math.min(Number(most || least), MAX_TOTAL_SIZE);
      continue;
    }
    if (token === "(") groupStarts.push(size);
    size += token.startsWith("[") ? classSize : 1;
    last = token === ")" ? size - (groupStarts.pop() ?? 0) : 1;
  }
  return size;
}

function compile(source: string, pointer: string): RE2JS {
  try {
    const plain = withShortCounts(source).replace(/(\\[pP]\{)(?:Script|sc)=/g, "$1");
    return RE2JS.compile(RE2JS.translateRegExp(plain));
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    const cure = CURES.find(([cause]) => cause.test(error.message))?.[1] ?? "Check its syntax.";
    throw invalidField(pointer, `The pattern cannot be used (${error.message}). ${cure}`);
  }
}

function withShortCounts(source: string): string {
  return source.replace(COUNTED, (whole, atom: string, least?: string, comma?: string, most?: string) => {
    const [min, max] = [Number(least), Number(most || least)];
    if (!(max > MAX_COUNT) || min > max || atom === ")") return whole;
    return `(?:${repeated(atom, min, max)}${comma && !most ? `${atom}*` : ""})`;
  });
}

/** The engine counts to 1,000. A text can split only one way here, which keeps matching quick. */
function repeated(atom: string, min: number, max: number): string {
  if (max <= MAX_COUNT) return `${atom}{${min},${max}}`;
  const long = `${atom}{${MAX_COUNT}}${repeated(atom, Math.max(0, min - MAX_COUNT), max - MAX_COUNT)}`;
  return min >= MAX_COUNT ? long : `(?:${atom}{${min},${MAX_COUNT - 1}}|${long})`;
}

/** The engine has no lookahead, but `^(?=a)(?!b)c`, its usual form, is three tests: `^a`, not `^b`, and `^c`. */
function splitLookaheads(source: string): { source: string; expected: boolean }[] {
  const whole = [{ source, expected: true }];
  if (!/^\^\(\?[=!]/.test(source)) return whole;
  const parts: typeof whole = [];
  let start = 1;
  let depth = 0;
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token === "|" && depth === 0) return whole;
    if (token === "(") depth++;
    if (token !== ")" || --depth > 0 || !/^\(\?[=!]/.test(source.slice(start))) continue;
    if (/[*+?{]/.test(source[index + 1] ?? "")) return whole;
    parts.push({ source: `^(?:${source.slice(start + 3, index)})`, expected: source[start + 2] === "=" });
    start = index + 1;
  }
  return [...parts, { source: `^${source.slice(start)}`, expected: true }];
}
