import { RE2JS, RE2JSException } from "re2js";
import { invalidField } from "../../errors.ts";
import type { Work } from "../work.ts";

const MAX_PATTERN_LENGTH = 2000;
const MAX_PROGRAM_SIZE = 10_000;

export type Pattern = (text: string, work: Work) => boolean;

/** Compiles users' patterns for an engine that takes linear time. Together they must stay small. */
export function patternCompiler(): (source: string, pointer: string) => Pattern {
  const compiled = new Map<string, Pattern>();
  let total = 0;
  return (source, pointer) => {
    const known = compiled.get(source);
    if (known) return known;
    if (source.length > MAX_PATTERN_LENGTH) {
      throw invalidField(pointer, `A pattern has at most ${MAX_PATTERN_LENGTH} characters.`);
    }
    const parts = splitLookaheads(source).map((part) => ({
      ...part,
      program: compile(part.source, pointer),
    }));
    const size = parts.reduce((sum, { program }) => sum + program.programSize(), 0);
    total += size;
    if (total > MAX_PROGRAM_SIZE) {
      throw invalidField(
        pointer,
        "The patterns are too large together. Replace counts such as {1,900} with maxLength.",
      );
    }
    const pattern: Pattern = (text, work) => {
      work.spend(1 + (text.length * size) / 200);
      return parts.every(({ program, expected }) => program.test(text) === expected);
    };
    compiled.set(source, pattern);
    return pattern;
  };
}

function compile(source: string, pointer: string): RE2JS {
  try {
    return RE2JS.compile(RE2JS.translateRegExp(source.replace(/(\\[pP]\{)(?:Script|sc)=/g, "$1")));
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw invalidField(
      pointer,
      `The pattern cannot be used (${error.message}). Patterns have no backreferences and no lookbehind, and a lookahead must come straight after the opening ^.`,
    );
  }
}

/** The engine has no lookahead, but `^(?=a)(?!b)c`, its usual form, is three tests: `^a`, not `^b`, and `^c`. */
function splitLookaheads(source: string): { source: string; expected: boolean }[] {
  const whole = [{ source, expected: true }];
  if (!/^\^\(\?[=!]/.test(source)) return whole;
  const parts: typeof whole = [];
  let start = 1;
  let depth = 0;
  for (const { 0: token, index } of source.matchAll(/\\.|\[(?:\\.|[^\]\\])*\]|[()|]/gs)) {
    if (token === "|" && depth === 0) return whole;
    if (token === "(") depth++;
    if (token !== ")" || --depth > 0 || !/^\(\?[=!]/.test(source.slice(start))) continue;
    if (/[*+?{]/.test(source[index + 1] ?? "")) return whole;
    parts.push({ source: `^(?:${source.slice(start + 3, index)})`, expected: source[start + 2] === "=" });
    start = index + 1;
  }
  return [...parts, { source: `^${source.slice(start)}`, expected: true }];
}
