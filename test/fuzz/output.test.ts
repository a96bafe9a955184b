import { expect } from "vitest";
import { formatPath, parsePath } from "../../src/core/grounding/path.ts";
import { verifyCitations } from "../../src/core/grounding/verify.ts";
import { JsonObject } from "../../src/core/lib/json.ts";
import { compileOutput } from "../../src/core/output/compile.ts";
import { readAnswer } from "../../src/core/output/read.ts";
import { ObjectOutput } from "../../src/core/output/spec.ts";
import { verifyAnswer } from "../../src/core/output/verify.ts";
import { run } from "../../src/core/run.ts";
import { simulated } from "../core/output/rig.ts";
import { mutateValue, oddValue, repeatedly, spoilt, toJson, words } from "./mutate.ts";
import { fuzz, parsed } from "./parser.ts";
import { CONTRACT, OUTPUTS } from "./samples.ts";

const documents = [{ id: "1", text: CONTRACT }];
const ANSWER = {
  total: 1_250_000.5,
  effectiveDate: "2027-03-03",
  parties: [{ name: "Harbour Ltd" }],
  citations: [
    { field: "total", quote: "The total fee is USD 1,250,000.50" },
    { field: "effectiveDate", quote: "effective 3 March 2027" },
    { field: "parties[0].name", quote: "between Harbour Ltd" },
  ],
};

function schemaOf(roll, depth) {
  if (roll.chance(0.05)) return roll.chance(0.7);
  const inner = () => schemaOf(roll, depth - 1);
  const some = () => roll.times(1, 3, inner);
  const named = (names) => Object.fromEntries(roll.times(1, 3, () => [roll.pick(names), inner()]));
  const name = () => roll.pick(["a", "b", "value", "citations", "__proto__", "a.b", ""]);
  const among = (keywords, make) => () => ({ [roll.pick(words(keywords))]: make() });
  const leaves = [
    among("type", () =>
      roll.pick([...words("string integer number boolean null array object"), ["string", "null"]]),
    ),
    among(
      "minimum maximum exclusiveMinimum multipleOf minLength maxLength minItems maxItems minProperties",
      () => roll.pick([0, 1, 2, 0.5, 1e9]),
    ),
    among("enum", () => roll.times(1, 3, () => roll.pick(["a", "A", 1, null, [], { a: 1 }]))),
    among("const default description", () => oddValue(roll)),
    among("format", () => roll.pick(words("date date-time email uri uuid regex duration other"))),
    among("pattern", () =>
      spoilt(roll, "^[a-z]{2,5}(x|y)*$", words("( ) [ ] { } \\ \\p{L} \\b \\1 (?= (?<n> + ? {999}")),
    ),
    among("$ref", () => roll.pick(["#", "#/$defs/a", "#/properties/a", "#/$defs/none", "#a"])),
    among("required", () => roll.times(1, 2, name)),
    among("uniqueItems nullable", () => true),
  ];
  const branches = [
    () => ({ type: "object", properties: named([name(), name(), name()]) }),
    () => ({ type: "array", items: inner() }),
    among("anyOf oneOf allOf prefixItems", some),
    among("not if then else contains additionalProperties propertyNames unevaluatedProperties", inner),
    among("patternProperties dependentSchemas", () => named(["^a", "b"])),
  ];
  const parts = roll.times(1, 3, () => roll.oneOf(...(depth > 0 && roll.chance(0.6) ? branches : leaves)));
  return Object.assign({}, ...parts);
}

const { provider } = simulated();

fuzz(
  "a schema is refused here or taken by the provider",
  600,
  (roll) =>
    toJson(
      roll.chance(0.4)
        ? repeatedly(roll, 2, roll.pick(OUTPUTS), mutateValue)
        : {
            type: "object",
            schema: {
              type: "object",
              properties: { a: schemaOf(roll, 2) },
              $defs: { a: schemaOf(roll, 2) },
              ...(roll.chance(0.3) && schemaOf(roll, 2)),
            },
          },
    ),
  async (json) => {
    const output = parsed(ObjectOutput, JSON.parse(json));
    await compileOutput(output);
    const failure = await run({ question: "Read it.", documents, output }, { provider }).then(
      () => undefined,
      (error) => error,
    );
    if (failure && !/^output_(invalid|truncated)$/.test(failure.code))
      throw new Error(failure.message, { cause: failure.cause });
  },
);

const CEL = [
  ...words(
    "( ) [ ] { } . , ? : ! - + * / % == < && || in null 1u 1e999 9223372036854775807 b'a' r' \" has( size( int( timestamp( duration( .map(x,x) .matches('(') total parties effectiveDate",
  ),
  " ",
];

fuzz(
  "a rule is refused, or gives a verdict on any answer",
  1000,
  (roll) => ({
    rule: spoilt(roll, roll.pick(OUTPUTS[0].rules).rule, CEL),
    answer: toJson(repeatedly(roll, 1, ANSWER, mutateValue)),
  }),
  async ({ rule, answer }) => {
    const output = await compileOutput(
      parsed(ObjectOutput, { ...OUTPUTS[0], rules: [{ rule, message: "Broken." }] }),
    );
    await expect(readAnswer(output, answer)).resolves.toBeDefined();
  },
);

fuzz(
  "an answer that is accepted still fits its schema after grounding",
  1500,
  (roll) => {
    const json = toJson(repeatedly(roll, 3, ANSWER, mutateValue));
    return roll.chance(0.2) ? spoilt(roll, json) : json;
  },
  async (text) => {
    const output = await compileOutput(OUTPUTS[0]);
    const answer = await readAnswer(output, text);
    if ("errors" in answer) expect(answer.errors).not.toEqual([]);
    else expect(output.validate((await verifyAnswer(output, answer, documents)).value)).toEqual([]);
  },
);

fuzz(
  "a cited path reads the same once it is written out",
  3000,
  (roll) =>
    spoilt(roll, roll.pick(["a.b", "items[].x", "$.a[2]", '["odd.key"].b', "/a/0/b~1c"]), [
      ...".[]\"'\\*$/ 0",
    ]),
  (text) => expect(parsePath(formatPath(parsePath(text)))).toEqual(parsePath(text)),
);

const FIGURES = [
  ...words("0 9 , . ' - / ( ) $ € % ² ½ 万 十 ٣ million one and hundred st March 31 2027 days months weeks"),
  " ",
  "\n",
];
const CLAIMS = {
  number: 1_250_000.5,
  minorUnits: 125_000_050,
  date: "2027-03-03",
  days: 30,
  text: "Zoë Müller",
  quote: true,
};

fuzz(
  "numbers, dates and periods are read from any text, and offsets point into it",
  1500,
  (roll) => {
    const text = spoilt(roll, spoilt(roll, CONTRACT, FIGURES), FIGURES);
    const match = roll.pick(Object.keys(CLAIMS));
    const quote = roll.chance(0.5) ? text : text.slice(roll.between(0, 100), roll.between(100, 250));
    return { text, quote, match, value: toJson(roll.chance(0.7) ? CLAIMS[match] : oddValue(roll)) };
  },
  ({ text, quote, match, value }) => {
    const { report } = verifyCitations({
      value: parsed(JsonObject, { field: JSON.parse(value) }),
      citations: [{ field: "field", quote }],
      documents: [{ id: "1", text }],
      cite: { field: { match } },
    });
    for (const { start, end } of report.fields.filter(({ status }) => status === "grounded"))
      expect([start >= 0, start < end, end <= text.length]).toEqual([true, true, true]);
  },
);
