import { RE2JS, RE2JSException } from "re2js";
import { invalidField } from "../../errors.ts";
import type { StepBudget } from "../step-budget.ts";
import { classCostOf, sizeOf, widthOf } from "./cost.ts";
import { parsePattern, type Term, termsIn } from "./parse.ts";
import { formatPattern, MAX_COUNT, mirrored, withoutCountsFrom } from "./rewrite.ts";

const MAX_PATTERN_LENGTH = 2000;
const MAX_TOTAL_SIZE = 20_000;
const MAX_CLASS_COST = 4_000_000;
/** A count from here up is nearly always a limit on length, which most texts are well within. */
const LONG_COUNT = 200;

/** Advice for a refused pattern, chosen by matching the engine's error message. */
const CURES: [cause: RegExp, cure: string][] = [
  [/repeat count/, `A group repeats at most ${MAX_COUNT} times, nested counts multiplied. Use maxLength.`],
  [/both ways/, "Put the lookaheads in one pattern and the lookbehinds in another, under allOf."],
  [/\\[1-9k]/, "There are no backreferences. Write out the alternatives, or use a rule."],
];

export type PatternSource = { source: string; pointer: string };
export type Pattern = (text: string, budget: StepBudget) => boolean;

/** Compiles users' patterns for an engine that takes linear time. Together they must stay small. */
export function compilePatterns(sources: PatternSource[]): Map<string, Pattern> {
  const parsed = new Map<string, { term: Term; pointer: string }>();
  let size = 0;
  let classCost = 0;
  for (const { source, pointer } of sources) {
    if (parsed.has(source)) continue;
    if (source.length > MAX_PATTERN_LENGTH) {
      throw invalidField(pointer, `A pattern has at most ${MAX_PATTERN_LENGTH} characters.`);
    }
    const term = refusingAt(pointer, () => parsePattern(source));
    size += sizeOf(term) - 1;
    if (size > MAX_TOTAL_SIZE) {
      throw invalidField(
        pointer,
        `The patterns have over ${MAX_TOTAL_SIZE} characters together, with their counts written out. Replace counts such as {1,900} with maxLength.`,
      );
    }
    classCost += classCostOf(term);
    if (classCost > MAX_CLASS_COST) {
      throw invalidField(
        pointer,
        `The patterns' classes take too long to build: they span over ${MAX_CLASS_COST} characters. Use fewer Unicode properties, and keep wide ranges out of (?i).`,
      );
    }
    parsed.set(source, { term, pointer });
  }
  return new Map(
    [...parsed].map(([source, { term, pointer }]) => [source, refusingAt(pointer, () => compile(term))]),
  );
}

function refusingAt<T>(pointer: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (!(error instanceof RE2JSException || error instanceof SyntaxError)) throw error;
    const cure = CURES.find(([cause]) => cause.test(error.message))?.[1] ?? "Check its syntax.";
    throw invalidField(pointer, `The pattern cannot be used (${error.message}). ${cure}`);
  }
}

/** The engine has lookbehind but no lookahead, so a pattern that looks ahead reads the text from its end. */
function compile(term: Term): Pattern {
  const openings = termsIn(term).flatMap((inner) => ("opening" in inner ? inner.opening : []));
  if (!openings.some((opening) => /^\(\?[=!]/.test(opening))) return compileForwards(term);
  if (openings.some((opening) => opening.startsWith("(?<"))) throw new SyntaxError("it looks both ways");
  const matches = compileForwards(mirrored(term));
  return (text, budget) => matches([...text].reverse().join(""), budget);
}

function compileForwards(term: Term): Pattern {
  const exact = program(term);
  const counts = termsIn(term).map(({ max }) => max);
  const limit = Math.min(...counts.filter((max) => max >= LONG_COUNT));
  if (limit === Infinity) return exact;
  const withinLimit = program(withoutCountsFrom(limit, term));
  return (text, budget) => (text.length <= limit ? withinLimit : exact)(text, budget);
}

function program(term: Term): Pattern {
  const source = formatPattern(term);
  const compiled = RE2JS.compile(source, source.includes("(?<") ? RE2JS.LOOKBEHINDS : 0);
  const width = widthOf(term);
  return (text, budget) => {
    budget.spend(1 + (text.length * width) / 100);
    return compiled.test(text);
  };
}
