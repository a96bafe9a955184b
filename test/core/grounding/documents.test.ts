import { describe, expect, test, vi } from "vitest";
import { isSpecific } from "../../../src/core/grounding/specificity.ts";
import { verifyCitations } from "../../../src/core/grounding/verify.ts";
import { checkLabelled } from "../../bench/grounding/labelled/score.ts";
import { TUNED } from "../../bench/grounding/labelled/tuned.ts";
import { check } from "./check.ts";

vi.mock("../../../src/core/grounding/specificity.ts", { spy: true });

describe.each(Object.entries(TUNED))("%s", (kind, rows) => {
  test.each(rows.map((row) => [row[0], row]))("%j proves its right values and no wrong one", (_, row) => {
    const claims = checkLabelled({ [kind]: [row] }, verifyCitations);
    expect(claims.filter(({ isRight, isGrounded }) => isRight !== isGrounded)).toEqual([]);
  });
});

test.each([
  ["TOTAL 1|.50", 1, "value_mismatch"],
  ["TOTAL 1|.50", 0.5, "value_mismatch"],
  ["CASH $1*.50", 0.5, "value_mismatch"],
  ["Seats from row 12-50", 50, "grounded"],
  ["Delivery fees 2.00 -", 2, "grounded"],
])("a stray mark damages only a sum of money: in %j, %d is %s", (text, value, status) => {
  expect(check(text, text, value).status).toBe(status);
});

describe("where nothing decides", () => {
  test.each([
    ["Toner black 2 450.00", [2450, 450, 2], '"2 450.00" can be read as 2450, or as 2 and 450.'],
    ["Weight 1.250", [1.25, 1250], '"1.250" can be read as 1.25, or as 1250.'],
    ["Cable 5M", [5, 5e6], '"5M" can be read as 5, or as 5000000.'],
    ["Item 1, 234.56", [1234.56, 234.56], '"1, 234.56" can be read as 1234.56, or as 1 and 234.56.'],
    ["Premium plan ($49.00)", [49, -49], '"49.00" can be read as 49, or as -49.'],
    ["Range 2.5- 3.5", [2.5, -2.5], '"2.5" can be read as 2.5, or as -2.5.'],
    ["DISCOUNT 2.00 -", [2, -2], '"2.00" can be read as 2, or as -2.'],
    ["TOTAL 12-50", [12.5, 12, 50], '"12-50" can be read as 12.5, or as 12 and 50.'],
    ["Offset 10 -20", [20, -20], '"20" can be read as 20, or as -20.'],
  ])("%j proves none of %j, and the hint names the readings", (text, values, hint) => {
    for (const value of values)
      expect(check(text, text, value)).toMatchObject({
        status: "value_mismatch",
        hint: expect.stringContaining(hint),
      });
  });

  test("a date proves either order, and the hint says so", () => {
    expect(check("Due 03/04/2025", "Due 03/04/2025", "2025-03-04")).toMatchObject({
      status: "grounded",
      hint: expect.stringContaining("2025-04-03, or as 2025-03-04"),
    });
    expect(check("Due 13/04/2025", "Due 13/04/2025", "2025-04-13").hint).toBeUndefined();
  });

  test("a line that names the order settles a date, and a date may be copied as it is written", () => {
    expect(check("Dates are MM/DD/YYYY.\nDue 03/04/2025", "03/04/2025", "2025-03-04").status).toBe(
      "grounded",
    );
    expect(check("Due 03/04/2025", "03/04/2025", "03/04/2025", { match: "date" }).status).toBe("grounded");
  });
});

describe("a negation ahead of the quote", () => {
  test.each([
    "Patient denies chest pain.",
    "DENIES: chest pain.",
    "She denied any chest pain.",
    "Denies\nchest pain.",
    "No evidence of chest pain.",
    "No clinical signs of chest pain.",
    "No Chest Pain",
    "Denies Fever, Chest Pain",
    "DENIES FEVER OR CHEST PAIN",
    "Neg for chest pain.",
    "No known chest pain.",
    "Negative for fever, cough and chest pain.",
    "No fever or chest pain.",
    "No fever, chest pain, or cough.",
    "Walks without chest pain.",
    "Does not have chest pain.",
    "Cardiac chest pain was ruled out.",
    "No ED evidence of chest pain.",
    "No history to suggest chest pain.",
    "Does not report chest pain.",
    "No focal chest pain.",
    "There is no Chest Pain.",
    "No Chest Pain was noted.",
  ])("%j is not evidence of chest pain", (text) => {
    expect(check(text, "chest pain").status).toBe("citation_not_found");
    expect(check(text, text, "chest pain").status).toBe("value_mismatch");
    expect(check(text, text).status).toBe("grounded");
  });

  test.each([
    "Denies fever. Has chest pain.",
    "Denies fever but has nausea and chest pain.",
    "Denies fever; chest pain persists.",
    "No distress, chest pain persists.",
    "Claim denied\nChest pain noted.",
    "DENIES FEVER, REPORTS CHEST PAIN",
    "Smoker: No Chest pain: Yes",
    "History of chest pain.",
  ])("%j is", (text) => expect(check(text, "chest pain", "chest pain").status).toBe("grounded"));

  test.each([
    "Not on warfarin.",
    "No longer on warfarin.",
    "Not allergic to warfarin.",
    "No known allergy to warfarin.",
  ])("%j is not evidence of warfarin", (text) =>
    expect(check(text, text, "warfarin").status).toBe("value_mismatch"),
  );
});

test.each([
  ["\\$1,299.00 a year", "$1,299.00 a year"],
  ["Smith &amp; Sons &#8364;", "Smith & Sons €"],
  ["Smith &amp; Sons", "Smith &amp; Sons"],
  ["the <b>fee</b> of &#x1F642;", "the fee of 🙂"],
  ["the [fee schedule](/fees) applies", "the fee schedule applies"],
  ["at https://a.example/?x=1&y=2 now", "at https://a.example/?x=1&y=2 now"],
])("%j is found when quoted as %j, with offsets into the original", (written, quote) => {
  const text = `&lt;\\*<i>x</i>: ${written} (end &amp;)`;
  const { status, start, end } = check(text, quote);
  expect([status, text.slice(start, end)]).toEqual(["grounded", written]);
});

test("struck-out text is not skipped", () => {
  expect(check("the fee is <del>not</del> due", "the fee is due").status).toBe("citation_not_found");
});

describe("a number that is named for a unit of time", () => {
  const kept = (text, name, values, schema?) =>
    values.filter((count) => {
      const answer = {
        value: { [name]: count },
        citations: [{ field: name, quote: text }],
        cite: [name],
        schema,
      };
      return verifyCitations({ ...answer, documents: [{ id: "1", text }] }).report.ratio === 1;
    });
  const renews = "renews for successive one (1) year terms";

  test("reads periods in that unit, with no match set", () => {
    expect(kept(renews, "renewal_months", [1, 12])).toEqual([12]);
    expect(kept(renews, "termYears", [1, 12])).toEqual([1]);
    expect(
      kept(renews, "term", [1, 12], { properties: { term: { description: "The term, in months." } } }),
    ).toEqual([12]);
  });

  test("is still proven by a bare number", () => {
    expect(kept("Renewal | 24", "renewal_months", [24, 2])).toEqual([24]);
  });

  test("is not one that only mentions a period", () => {
    expect(kept("worked 40 hours", "hours_last_30_days", [40])).toEqual([40]);
  });
});

describe("many quotes that name no item", () => {
  const items = Array.from({ length: 300 }, (_, n) => ({ name: `Part ${n}x`, price: n + 0.25 }));
  const lines = items.map(({ name, price }) => `${name} costs $${price}`);
  const documents = [{ id: "1", text: lines.join("\n") }];
  const value = { items: [...items, { name: "Part 999x", price: 999 }] };

  test.each([
    ["items[].price", ["items[300].price"]],
    ["items[].name", ["items[300].name"]],
    ["items", ["items"]],
  ])("%s in reverse order costs a few tries for each value", (field, dropped) => {
    vi.mocked(isSpecific).mockClear();
    const citations = lines.toReversed().map((quote) => ({ field, quote }));
    const { report } = verifyCitations({ value, citations, documents, cite: [field] });
    expect(report.dropped).toEqual(dropped);
    expect(report.fields.at(-1).status).toBe("value_mismatch");
    expect(vi.mocked(isSpecific).mock.calls.length).toBeLessThan(5 * items.length);
  });
});
