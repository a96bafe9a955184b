import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { asPlainJson, parseJson } from "../../src/core/lib/json-exact.ts";
import { hasTooManyValues } from "../../src/core/lib/json-size.ts";
import { openGoldenSet } from "../../src/eval/golden/golden-set.ts";
import { PromptRegistry } from "../../src/library/registry/registry.ts";
import { invoices, jsonLines, objectPrompt, project } from "../eval/project.ts";
import { mutateValue, ODD_TEXTS, repeatedly, spoilt, toJson, words } from "./mutate.ts";
import { fuzz, refused } from "./parser.ts";
import { OUTPUTS } from "./samples.ts";

const GOLDEN = {
  "cases.csv": 'id,document,total,due\na,"Café, ""one"";\nsecond line",1250,2027-03-03\nb,Two,,\n',
  "cases.jsonl": jsonLines(invoices(2)),
  "cases.json": JSON.stringify(invoices(2)),
};
let folder;

fuzz(
  "a golden set is read or refused",
  400,
  (roll) => {
    const name = roll.pick(Object.keys(GOLDEN));
    if (name.endsWith("csv") || roll.chance(0.3))
      return {
        name,
        text: spoilt(roll, GOLDEN[name], [...words(', ; " \n \r \t [ { . expected.'), ...ODD_TEXTS]),
      };
    const cases = invoices(2).map((one) => toJson(repeatedly(roll, 1, one, mutateValue)));
    return { name, text: name.endsWith("jsonl") ? cases.join("\n") : `[${cases}]` };
  },
  async ({ name, text }) => {
    folder ??= { ...project({}), prompt: await new PromptRegistry({ "p@v1.md": objectPrompt() }).get("p") };
    writeFileSync(folder.path(name), text);
    const set = await openGoldenSet(folder.path(name), { prompt: folder.prompt });
    expect(await Array.fromAsync(set.cases())).toHaveLength(set.size);
  },
);

const countValues = (value) =>
  typeof value === "object" && value
    ? Object.values(value).reduce(
        (sum, child) => sum + 1 + countValues(child),
        Object.keys(value).length === 0 ? 1 : 0,
      )
    : 0;

fuzz(
  "the count of a body's values ignores what its strings hold",
  1000,
  (roll) =>
    repeatedly(
      roll,
      3,
      { a: [1, spoilt(roll, '\\",[{\\\\', [...'\\",[{']), {}], b: OUTPUTS[0] },
      mutateValue,
    ),
  (value) => {
    const [json, count] = [JSON.stringify([value]), countValues([value])];
    expect([hasTooManyValues(json, count - 1), hasTooManyValues(json, count)]).toEqual([true, false]);
  },
);

const EXACT =
  '{"b": [9007199254740993, -0, 1.50e+2, true, "\\"\\\\"], "2024": {"7": null, "b": {}, "1": []}, "b2": 0}';

fuzz(
  "the exact parser takes what JSON.parse takes, and differs only in digits and order",
  2000,
  (roll) =>
    spoilt(roll, EXACT, [
      ...words('{ } [ ] , : " \\ - . e 0 99999999999999999999 "b":1, "__proto__":{}, \n'),
      " ",
    ]),
  (text) => {
    let plain;
    try {
      plain = JSON.parse(text);
    } catch {
      expect(() => parseJson(text)).toThrow(SyntaxError);
      throw refused();
    }
    const withinRange = (value) => JSON.parse(JSON.stringify(value));
    expect(withinRange(asPlainJson(parseJson(text)))).toEqual(withinRange(plain));
  },
);
