import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { check } from "./check.ts";

const anyLength = { minLength: 0 };

describe("what copying changes is forgiven", () => {
  test.each([
    ["a ligature", "is eﬀective today", "is effective today"],
    ["hyphenation", "on termi-\nnation of it", "on termination of it"],
    ["a soft hyphen", "on termi\u00adnation", "on termination"],
    ["a lost hyphen", "the thencurrent term", "the then-current term"],
    ["white space", "the\u00a0 fee\r\n\tis due", "the fee is due"],
    ["Markdown's emphasis", "the **setup fee** is _due_ now", "the setup fee is due now"],
    ["a table's rules", "Fee | 100 | 25", "Fee 100 25"],
    ["bullets", "these:\n• bolts\n◦ nuts", "these: bolts nuts"],
    ["the length of a blank", "the ____ day", "the __ day"],
    ["nothing, in a redaction", "****", "****"],
    ["a footnote mark", "is $5,000.¹² It is due", "is $5,000. It is due"],
    ["a raised suffix on its own line", "this 12 day of May\nth\n2031", "this 12th day of May 2031"],
    ["spaced-out text", "in J u n e , 2 0 3 1", "in June, 2031"],
    ["a stray space", "the 20t h day", "the 20th day"],
    ["a space before a comma", "April 15 , 2010", "April 15,2010"],
    ["case", "STRASSE ΟΔΟΣ İZMİR", "straße οδος izmir"],
    ["quote marks", "the “Buyer’s” «goods»", `the "Buyer's" 'goods'`],
    ["dashes", "pages 10–20 — all", "pages 10 - 20 -- all"],
    ["a minus sign", "a margin of −5", "a margin of -5"],
    ["decomposed accents", "re\u0301sume\u0301", "résumé"],
    ["the order of marks", "Viê\u0323t", "Việt"],
    ["Hangul in jamo", "계약 기간".normalize("NFD"), "계약 기간"],
    ["full width", "ＵＳＤ １２５，０００", "USD 125,000"],
    ["other digits", "مبلغ ١٢٥", "مبلغ 125"],
    ["a fraction", "for 1½ years", "for 1 1/2 years"],
    ["a unit's power", "40 m² of floor", "40 m2 of floor"],
    ["astral characters", "𝐁old 🙂 𠮷", "bold 🙂 𠮷"],
  ])("%s, with offsets into the original", (_, written, quote) => {
    const text = `🙂 ﬁrst 7: ${written} (end)`;
    const { status, start, end } = check(text, quote, true, anyLength);
    expect([status, text.slice(start, end)]).toEqual(["grounded", written]);
  });

  test.each(['"the fee is due monthly"', "...the fee is due monthly…", "he fee is due monthl"])(
    "the edges of %s",
    (quote) => expect(check("So the fee is due monthly.", quote).status).toBe("grounded"),
  );
});

describe("what changes the meaning is not found", () => {
  test.each([
    ["is not permitted to end", "is ... permitted to end"],
    ["is not permitted to end", "is permitted to end"],
    ["is not permitted to end", "permitted to end"],
    ["the buyer shall not assign", "the buyer shall"],
    ["is **not** permitted to end", "permitted to end"],
    ["the buyer shall _not_ assign", "the buyer shall"],
    ["a **non**-exclusive licence", "exclusive licence"],
    ["area 5*3", "area 53"],
    ["fee 5.¹", "fee 5.1"],
    ["this 12 day of May\nth\n2031", "this 13th day of May 2031"],
    ["in J u n e , 2 0 3 1", "in June, 203"],
    ["columns A B C 1 2 3", "columns A B C 123"],
    ["there is no liability here", "liability here"],
    ["the buyer can't assign", "the buyer can"],
    ["the buyer cannot assign", "the buyer can"],
    ["the buyer shall notify us", "the buyer shall not"],
    ["it is never allowed", "ever allowed"],
    ["an unlimited licence", "limited licence"],
    ["an atypical result", "typical result"],
    ["a non-exclusive licence", "exclusive licence"],
    ["a non-\nexclusive licence", "exclusive licence"],
    ["a Non Exclusive licence", "exclusive licence"],
    ["a royalty-free licence", "a royalty"],
    ["within twenty-five days", "within twenty"],
    ["within sixty days", "within six"],
    ["within eighty days", "within eight"],
    ["乙方不得转让本合同", "得转让本合同"],
    ["USD 125,000,000", "USD 125,000"],
    ["USD 125,000,000", "USD 125,"],
    ["1,125,000 dollars", "125,000 dollars"],
    ["EUR 125 000 000", "EUR 125 000"],
    ["1 125 000 euros", "125 000 euros"],
    ["USD 125,000.50", "USD 125,000"],
    ["USD 125,000", "USD 126,000"],
    ["USD 1250", "USD 125"],
    ["area 10²", "area 102"],
    ["area 10²", "area 10"],
    ["area 10⁻²", "area 10-2"],
    ["for 1½ years", "for 11/2 years"],
    ["for 1½ years", "for 1"],
    ["for ½ year", "2 year"],
    ["lot 1 25", "lot 125"],
    ["lot 125", "lot 1 25"],
    ["lots 1, 250", "lots 1,250"],
    ["item 1. 5 days", "item 1.5 days"],
    ["days 10-20", "days 1020"],
    ["days 10-\n20", "days 1020"],
    ["days 10-20", "days 10 20"],
    ["days 10–20", "days 10"],
    ["margin -5 points", "margin 5 points"],
    ["margin 5 points", "margin -5 points"],
    ["margin -5 points", "5 points"],
    ["net -$5 each", "$5 each"],
    ["rate .5 percent", "5 percent"],
    ["le café", "le cafe"],
    ["le cafe\u0301", "le cafe"],
  ])("%j quoted as %j", (text, quote) => {
    expect(check(text, quote, true, anyLength).status).toBe("citation_not_found");
  });

  test("the hint tells a clipped quote from an invented one", () => {
    expect(check("an unlimited licence", "limited licence").hint).toContain("cuts a word");
    expect(check("an unlimited licence", "perpetual licence").hint).toBeUndefined();
  });

  test("a clipped occurrence does not hide a whole one", () => {
    const text = `${"an unlimited licence, ".repeat(5000)}a limited licence`;
    expect(check(text, "limited licence").end).toBe(text.length);
  });

  test("overlapping occurrences are all tried", () => {
    expect(check("xxab ab ab", "ab ab", true, anyLength)).toMatchObject({ start: 5, end: 10 });
  });
});

test("a date is read from damaged PDF text, and reported as the document has it", () => {
  const text = "Made this 12 day of May\nth\n2031 by us.";
  expect(check(text, "12th day of May 2031", "2031-05-12")).toMatchObject({
    status: "grounded",
    sentence: text,
  });
  expect(check("On J u n e 5 , 2 0 3 1 we met.", "June 5, 2031", "2031-06-05").status).toBe("grounded");
});

describe("length", () => {
  const chinese = "双方同意本合同自签订之日起生效，有效期为三年。";

  test("a true Chinese quote of nine characters is grounded", () => {
    expect(check(chinese, "本合同自签订之日起").status).toBe("grounded");
  });

  test("a long Chinese quote of which only the start exists is not found", () => {
    expect(check(chinese, "双方同意本合同自签订之日起生效，任何一方均可随时解除").status).toBe(
      "citation_not_found",
    );
  });

  test.each(["2025", "in 2025 ------------", `in${" ".repeat(20)}2025`, "in 2025 * * * * * *", "三年"])(
    "%j is too short",
    (quote) => {
      expect(check(`Signed in 2025. ${chinese}`, quote).status).toBe("citation_too_short");
    },
  );

  const receipt = "Shop 12\nQty 2\nTOTAL\n23.47\nCASH\n23.47\nPAID\nOhio, of the one in Ohio\n合计50元";

  test.each(["Qty 2", "23.47", "TOTAL 23.47", "PAID", "合计50元"])(
    "%j is specific, though short",
    (quote) => {
      expect(check(receipt, quote).status).toBe("grounded");
    },
  );

  test.each(["2", "12", "Ohio", "of the"])("%j could stand anywhere", (quote) => {
    expect(check(receipt, quote)).toMatchObject({
      status: "citation_too_short",
      hint: expect.stringContaining("label"),
    });
  });

  test("length does not make function words specific", () => {
    expect(check("It is as it shall be in the end.", "as it shall be in the").status).toBe(
      "citation_too_short",
    );
  });

  test("a field's own minLength counts characters instead", () => {
    const twelve = { minLength: 12 };
    expect(check("one two four five", "one two four", true, twelve).status).toBe("grounded");
    expect(check("one two six five", "one two six", true, twelve).status).toBe("citation_too_short");
    expect(check(receipt, "2", 2, { minLength: 1 }).status).toBe("grounded");
  });

  test("a whole date is long enough, unless minLength is set", () => {
    expect(check("Dated 3/1/25.", "3/1/25", "2025-03-01").status).toBe("grounded");
    expect(check("Dated 3/1/25.", "3/1/25", "2025-03-01", { minLength: 12 }).status).toBe(
      "citation_too_short",
    );
    expect(check("Dated 1 May 2025.", "2025", "2025-05-01").status).toBe("citation_too_short");
  });

  test("a quote of nothing never matches", () => {
    expect(check("a - b", " - ", true, anyLength).status).toBe("citation_too_short");
  });
});

describe("the sentence", () => {
  test("is the one around the quote, through abbreviations and line breaks", () => {
    const sentence = "Acme Inc. Holdings pays a fee of\n$1.50 per unit, unless waived.";
    expect(check(`Fees are fixed. ${sentence} Tax is extra.`, "a fee of $1.50").sentence).toBe(sentence);
  });

  test("is bounded, and cuts no character in two", () => {
    const { sentence } = check(`${"🙂".repeat(9000)} the fee is due ${"🙂".repeat(9000)}`, "the fee is due");
    expect(sentence.length).toBeLessThanOrEqual(614);
    expect(sentence.isWellFormed()).toBe(true);
  });
});

describe("for any text", () => {
  const options = { seed: 4, numRuns: 300 };

  test("a passage is found at its own place in every Unicode form", async () => {
    const form = fc.constantFrom("NFC", "NFD");
    await fc.assert(
      fc.property(fc.string({ unit: "grapheme" }), form, form, (middle, stored, quoted) => {
        const passage = `begin ${middle} finish`;
        const written = passage.normalize(stored);
        const field = check(`ﬃ: ${written}.`, passage.normalize(quoted));
        expect(field).toMatchObject({ status: "grounded", start: 3, end: 3 + written.length });
      }),
      options,
    );
  });

  test("digits are found only as the document groups them", async () => {
    const digits = fc.stringMatching(/^[12]{1,2}([ ,.-]?[12]{1,2}){0,2}$/);
    await fc.assert(
      fc.property(digits, digits, (written, quoted) => {
        const { status } = check(`the total is ${written} units`, `the total is ${quoted} units`);
        expect(status === "grounded").toBe(written === quoted);
      }),
      { ...options, numRuns: 2000 },
    );
  });

  test("no input throws", async () => {
    const text = fc.string({
      unit: fc.constantFrom(..."019 ,.-/()$%e½²万十年\n\ud800", "May ", "one ", "million "),
    });
    const match = fc.constantFrom("date", "number", "minorUnits", "days", "text");
    await fc.assert(
      fc.property(text, fc.oneof(text, fc.double()), match, (quote, value, match) => {
        expect(check(`a ${quote} b`, `a ${quote} b`, value, { match, minLength: 0 }).status).not.toBe(
          "citation_not_found",
        );
      }),
      { ...options, numRuns: 1000 },
    );
  });
});
