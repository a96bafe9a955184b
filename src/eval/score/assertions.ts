import { RE2JS } from "re2js";
import { z } from "zod";
import { messageOf } from "../../core/errors.ts";
import { Rubric } from "../../core/judge/judge.ts";
import { JsonObject } from "../../core/lib/json.ts";
import type { Outcome } from "../run/outcome.ts";
import { foldText, matchItems, sameValue } from "./equality.ts";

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

const ToolName = z.string().regex(/^[\w-]{1,64}$/);
const ExpectedCall = z.union(
  [
    ToolName.transform((name) => ({ name })),
    z.strictObject({ name: ToolName, input: JsonObject.optional() }),
  ],
  { error: "Expected a tool's name, {name, input}, a list of those, or [] for no call" },
);

/** What an answer must satisfy. All but `rubric` are for a text prompt. */
export const Assertions = z
  .strictObject({
    equals: z.string(),
    contains: Phrases,
    notContains: Phrases,
    pattern: Pattern,
    minLength: Count,
    maxLength: Count,
    maxWords: Count,
    toolCalled: z.preprocess((value) => [value].flat(), z.array(ExpectedCall)),
    rubric: Rubric,
  })
  .partial();
export type Assertions = z.infer<typeof Assertions>;

export interface Checked {
  name: string;
  expected: unknown;
  actual: unknown;
  passed: boolean;
  reason?: string;
}

/** All but `rubric`, which a model decides. */
export function checkAssertions(assertions: Assertions, { answer, toolCalls = [] }: Outcome): Checked[] {
  const { toolCalled } = assertions;
  const asExpected = callsMatch(toolCalled ?? [], toolCalls);
  const ofText = checkText(assertions, String(answer ?? ""));
  // A model that called a tool has not answered yet, and its silence would pass `notContains` and `maxLength`.
  const reason = !asExpected && toolCalls[0] && `it called the tool ${toolCalls[0].name}`;
  return [
    ...(reason ? ofText.map((checked) => ({ ...checked, passed: false, reason })) : ofText),
    ...(toolCalled
      ? [{ name: "toolCalled", expected: toolCalled, actual: toolCalls, passed: asExpected }]
      : []),
  ];
}

/** Each expected call needs a call of its own. Further calls are allowed, unless none was expected. */
function callsMatch(
  expected: { name: string; input?: JsonObject }[],
  made: NonNullable<Outcome["toolCalls"]>,
): boolean {
  if (expected.length === 0) return made.length === 0;
  const { missing } = matchItems(
    expected,
    made,
    ({ name, input = {} }, call) => name === call.name && sameValue(input, call.input),
  );
  return missing.length === 0;
}

function checkText(assertions: Assertions, answer: string): Checked[] {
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
