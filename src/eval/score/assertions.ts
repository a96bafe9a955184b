import { RE2JS } from "re2js";
import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import { foldText } from "./equality.ts";

const Phrases = z.preprocess((value) => [value].flat(), z.array(z.string().trim().min(1)).min(1));
const Count = z.preprocess(
  (value) => (typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value),
  z.int("Expected a whole number, with no thousands separator").nonnegative(),
);

const Pattern = z.string().superRefine((source, context) => {
  try {
    compile(source);
  } catch (error) {
    context.addIssue(`${messageOf(error)}. Patterns are RE2, which has no lookaround or backreferences.`);
  }
});

/** What the answer of a text prompt must satisfy. */
export const Assertions = z
  .strictObject({
    equals: z.string(),
    contains: Phrases,
    notContains: Phrases,
    pattern: Pattern,
    minLength: Count,
    maxLength: Count,
    maxWords: Count,
  })
  .partial();
export type Assertions = z.infer<typeof Assertions>;

export interface Checked {
  name: string;
  expected: unknown;
  actual: unknown;
  passed: boolean;
}

export function checkAssertions(assertions: Assertions, answer: string): Checked[] {
  const text = answer.trim();
  const folded = foldText(text);
  const has = (phrase: string): boolean => folded.includes(foldText(phrase));
  const length = Array.from(text).length;
  const words = text.match(/\S+/g)?.length ?? 0;
  const check = <T>(
    name: string,
    expected: T | undefined,
    actual: unknown,
    holds: (expected: T) => boolean,
  ): Checked[] => (expected === undefined ? [] : [{ name, expected, actual, passed: holds(expected) }]);
  return [
    ...check("equals", assertions.equals, text, (wanted) => foldText(wanted) === folded),
    ...check("contains", assertions.contains, text, (phrases) => phrases.every(has)),
    ...check("notContains", assertions.notContains, text, (phrases) => !phrases.some(has)),
    ...check("pattern", assertions.pattern, text, (source) => compile(source).matcher(text).find()),
    ...check("minLength", assertions.minLength, length, (least) => length >= least),
    ...check("maxLength", assertions.maxLength, length, (most) => length <= most),
    ...check("maxWords", assertions.maxWords, words, (most) => words <= most),
  ];
}

function compile(source: string): RE2JS {
  return RE2JS.compile(RE2JS.translateRegExp(source));
}
