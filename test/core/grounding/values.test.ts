import { afterEach, describe, expect, test, vi } from "vitest";
import { check } from "./check.ts";

/** Each row is what a document says, the values that it proves, and some that it must not. */
function proves(match, rows) {
  test.each(rows)("%j proves %j and not %j", (written, right, wrong) => {
    const text = `It says: ${written}; so be it.`;
    const statuses = (values) => values.map((value) => [value, check(text, text, value, { match }).status]);
    expect(statuses(right)).toEqual(right.map((value) => [value, "grounded"]));
    expect(statuses(wrong)).toEqual(wrong.map((value) => [value, "value_mismatch"]));
  });
}

describe("dates", () => {
  const firstOfMarch = [
    ...[
      "the 1st day of March, 2025",
      "1 March 2025",
      "MARCH 1, 2025",
      "Mar. 1st 2025",
      "01-Mar-25",
      "1 March '25",
    ],
    ...[
      "the first day of March, 2025",
      "the first (1st) day of March, in the year 2025",
      "1s t day of March 2025",
    ],
    ...["this __1st__ day of ___March___, 2025", "March the 1st, 2025", "Saturday, March\n  1,\n2025 at 5pm"],
    ...[
      "**March 1**, 2025",
      "[March 1], 2025",
      "March 1. 2025",
      "le premier mars 2025",
      "primero de marzo de 2025",
    ],
    ...[
      "the 1st day of March, 20_25_",
      "March 1, 20 25",
      "the 1st of the month of March in the year of 2025",
    ],
    ...[
      'the "1st" day in March. 2025',
      "this 1st, day of, March 2025",
      "1 - March - 2025",
      "as ofMarch 1, 2025by us",
    ],
    ...["2025-03-01", "2025/3/1", "2025-03-01T23:30:00-08:00", "01.03.2025", "1. 3. 2025", "1. März 2025"],
    ...["1er mars 2025", "1 de marzo del 2025", "1º de março de 2025", "1° marzo 2025", "1 maart 2025"],
    ...[
      "«1» марта 2025 г.",
      "1 marca 2025",
      "1. maaliskuuta 2025",
      "1 Mart 2025",
      "1 Μαρτίου 2025",
      "١ مارس ٢٠٢٥",
    ],
    ...[
      "1 मार्च 2025",
      "ngày 1 tháng 3 năm 2025",
      "2025年3月1日",
      "令和7年3月1日",
      "二〇二五年三月一日",
      "2025년 3월 1일",
    ],
  ];
  proves("date", [
    ...firstOfMarch.map((text) => [
      text,
      ["2025-03-01"],
      ["2025-01-03", "2025-03-02", "2024-03-01", "1925-03-01"],
    ]),
    ["3/1/25", ["2025-03-01", "2025-01-03"], ["2003-01-25", "1925-03-01"]],
    ["3/1/25 to 12/31/25", ["2025-03-01", "2025-12-31"], ["2025-01-03"]],
    ["3/1/25 to 31/12/25", ["2025-01-03"], ["2025-03-01"]],
    ["1/15/2025-2/15/2026", ["2025-01-15", "2026-02-15"], []],
    ["3/31/55", ["1955-03-31", "2055-03-31"], []],
    ["2025-01-01/2025-12-31", ["2025-01-01", "2025-12-31"], []],
    ["the last day of February, 2024", ["2024-02-29"], ["2024-02-28", "2024-02-01"]],
    ["the next to last day of May 2025", [], ["2025-05-31"]],
    ["a los quince (15) días del mes de marzo de 2025", ["2025-03-15"], []],
    ["Aos 15 dias do mês de março de 2025", ["2025-03-15"], []],
    ["6/21/99", ["1999-06-21"], ["2099-06-21"]],
    ["the twenty-first day of March, 2025", ["2025-03-21"], ["2025-03-01"]],
    ["the twenty first day of March, 2025", ["2025-03-21"], ["2025-03-01"]],
    ["Febru-\nary 2, 2025", ["2025-02-02", "2025-02-02T00:00:00Z", "2 February 2025"], []],
    ["March 1, 2025 - February 28, 2026", ["2025-03-01", "2026-02-28"], ["2026-03-01"]],
    ["from December 1 to January 30, 2025", ["2025-01-30"], ["2025-12-01"]],
    ["5 days after March 1, 2025", ["2025-03-01"], ["2025-03-06"]],
    ["the28th day January in 2005", ["2005-01-28"], []],
    ["the 5th day of June, two thousand and five, at noon", ["2005-06-05"], ["2000-06-05"]],
    ["the 5th day of June, nineteen hundred ninety-eight", ["1998-06-05"], ["1900-06-05"]],
    ["the 5th day of June, 20 12", ["2012-06-05"], ["2012-06-20"]],
    ["they sold 5 in March 2025", [], ["2025-03-05"]],
    ["Section 3.1 March 2025", [], ["2025-03-01"]],
    ["7 मई 2025", ["2025-05-07"], []],
    ["March 2025", [], ["2025-03-01", "2025-03-20"]],
    ["the ___ day of March, 2025", [], ["2025-03-01"]],
    ["March 1", [], ["2025-03-01", "2001-03-01"]],
    ["on March 1, 25 days later", [], ["2025-03-01"]],
    ["page 3 March 12, 2025", ["2025-03-12"], ["2012-03-03"]],
    ["section 2.1.10", [], ["2010-01-02", "2010-02-01"]],
    ["February 30, 2025", [], ["2025-02-30", "2025-03-02"]],
    ["1 listopada 2025, 2 října 2025, 3 août 2025", ["2025-11-01", "2025-10-02", "2025-08-03"], []],
  ]);

  test("a quote that stops before the year proves no date", () => {
    expect(check("It begins on March 1, 2025.", "It begins on March 1", "2025-03-01").status).toBe(
      "value_mismatch",
    );
    expect(check("Due March 1, 25 days on.", "Due March 1, 25", "2025-03-01").status).toBe("value_mismatch");
  });

  test("the rest of the document settles the order of day and month", () => {
    const text = `It begins on 03/04/2025. ${"Filler. ".repeat(100)} It ends on 25/12/2025.`;
    expect(check(text, "It begins on 03/04/2025", "2025-04-03").status).toBe("grounded");
    expect(check(text, "It begins on 03/04/2025", "2025-03-04").status).toBe("value_mismatch");
  });

  afterEach(() => {
    vi.useRealTimers();
    vi.unstubAllEnvs();
  });

  test.each(["Pacific/Apia", "America/Los_Angeles", "Pacific/Kiritimati"])(
    "the clock in %s changes nothing",
    (zone) => {
      vi.stubEnv("TZ", zone);
      vi.setSystemTime("2011-03-01T12:00:00Z");
      // Samoa skipped this day.
      const text = "From today, March 1, or in 2 days, until December 30, 2011";
      const grounded = (value) => check(text, text, value).status === "grounded";
      expect(["2011-12-30", "2011-12-31", "2011-03-01", "2011-03-03"].filter(grounded)).toEqual([
        "2011-12-30",
      ]);
    },
  );
});

describe("numbers", () => {
  proves("number", [
    ["USD 125,000", [125000, "125000.00"], [999000, 125, 0, 12500000, -125000]],
    ["EUR 125.000", [125000], [125]],
    ["12.500 €", [12500], [12.5]],
    ["$1.859 a litre", [1.859], [1859]],
    ["1.250 units", [], [1250, 1.25, 1, 250]],
    ["1.250 units at $3.50", [1.25], [1250]],
    ["1,250 kg for 1.000,50 €", [1.25, 1000.5], [1250]],
    ["1,234,567.89", [1234567.89], [1234567, 1234]],
    ["1.234.567,89", [1234567.89], [1.234]],
    ["1\u202f234\u202f567,89", [1234567.89], [1, 234]],
    ["CHF 1'234.50", [1234.5], [234.5]],
    ["Rs. 12,34,567", [1234567], [12.34]],
    ["0,125 and .5", [0.125, 0.5], [125, 5]],
    ["3.125%", [3.125, 0.03125], [3125]],
    ["$1.5 million", [1500000], [1.5, 15000000]],
    ["$1.5 mil-\nlion", [1500000], [1.5]],
    ["$4.35bn, €2m and 10k users", [4350000000, 2000000, 10000], [4.35, 2, 10]],
    ["a $5 M&A fee", [5], [5000000]],
    ["capped at $2 mil in all", [2000000], [2000, 2]],
    ["film 5 mil thick", [5], [5000, 5000000]],
    ["um total de R$ 2 mil", [2000], [2, 2000000]],
    ["€2 mil", [], [2, 2000, 2000000]],
    ["$500 M-F, or a $2M-a-year cap", [500, 2000000], [500000000, 2]],
    ["250 TEUR, T€ 40, 3 MSEK, 5 tys. zł", [250000, 40000, 3000000, 5000], [250, 40, 3, 5]],
    ["INR 2.5 Cr, and a balance of 700.00 Cr", [25000000, 700], [2.5, 7e9]],
    ["the Price ($25,000.00) at closing", [25000], [-25000]],
    ["Net income (1,250) 3,400", [-1250], []],
    ["**$1.5** million", [1500000], [1.5]],
    ["$5,000.¹² It covers 40 m²", [5000, 40], [5000.12, 12, 2]],
    ["a 5 m cable", [5], [5000000]],
    ["1,5 Mio. €, 2 milliards, 3 млн, 4 crore", [1500000, 2e9, 3e6, 4e7], [1.5, 2, 3, 4]],
    ["$1 to 2 million", [1000000, 2000000], [1]],
    ["$500 to $2 million", [500, 2000000], [500000000]],
    ["between $5 and $20 million", [5000000, 20000000], [5, 20]],
    ["fees of $5 and $20 million", [5, 20000000], [5000000]],
    ["5 hundred thousand", [500000], [500, 5]],
    ["five (5) million", [5000000], [5]],
    ["thirty (30)", [30], [-30, 3]],
    ["Two Hundred Fifty-Five Thousand, Six Hundred and One", [255601], [200, 255, 55, 601]],
    ["twenty-\nfive", [25], [20, 5]],
    ["between one hundred and two hundred", [100, 200], [102]],
    ["one million and five million", [1e6, 5e6], [1000005]],
    ["half a million, or one and a half billion", [500000, 1.5e9], [1e6, 1]],
    ["two point five", [2.5], [2, 5]],
    ["one-third, the twenty-first, a third party, often, someone", [], [1, 20, 10, 3]],
    ["five dollars and fifty cents", [5.5], [5, 50]],
    ["Ten and 25/100 Dollars", [10.25], [10]],
    ["1½, 2 3/4", [1.5, 2.75], [1, 2, 3, 4, 11]],
    ["-5, −$7 and minus 9", [-5, -7, -9], [5, 7, 9]],
    ["10-20, and the fee—30", [10, 20, 30], [-20, -30, 1020]],
    ["a loss of (1,250)", [-1250, 1250], []],
    ["five thousand dollars ($5,000)", [5000], [-5000]],
    ["10² and 1.2.3 and 4/5/26", [], [102, 10, 2, 1.2, 4, 26]],
    ["9007199254740991", [9007199254740991], [9007199254740990]],
    ["150万円、1億2,000万円、三十五", [1500000, 120000000, 35], [150, 1, 2000, 30]],
    ["人民币壹佰贰拾万元", [1200000], [120]],
    ["٣٠٠", [300], [3]],
  ]);

  test("a quote that stops before the scale proves neither number", () => {
    const text = "The total fee is $1.5 million.";
    for (const value of [1.5, 1500000])
      expect(check(text, "total fee is $1.5", value).status).toBe("value_mismatch");
  });

  test("a quote that starts inside a number in words does not prove its end", () => {
    const text = "within one hundred twenty days of notice";
    expect(check(text, "twenty days of notice", 20).status).toBe("value_mismatch");
  });

  test("a number beside the quote is not in it", () => {
    expect(check("Pay 500 as the annual fee, 700 later.", "as the annual fee", 500).status).toBe(
      "value_mismatch",
    );
  });

  test("a factor of 100 suggests minorUnits", () => {
    expect(check("The fee is $1,250.00", "The fee is $1,250.00", 125000).hint).toContain('"minorUnits"');
  });
});

describe("minor units", () => {
  proves("minorUnits", [
    ["$19.99", [1999], [19.99, 1998]],
    ["USD 125,000", [12500000], [125000, 12500]],
    ["1.250,50 €", [125050], [1250]],
    ["$1.1 million", [110000000], [110]],
    ["¥5,000 or JPY 700", [5000, 700], [500000, 70000]],
    ["HUF 50,000, IDR 700, COP 80, PKR 9", [5000000, 70000, 8000, 900], [50000, 700, 80, 9]],
    ["IQD 5, CLP 70", [5000, 70], [5, 7000]],
    ["总价为¥5,000，含税", [500000], [5000]],
    ["¥5,000.00", [500000], [5000]],
    ["合計 ¥5,000 税込", [5000], [500000]],
    ["IN ALL $500", [50000], [500]],
    ["KWD 12.5", [12500], [1250]],
    ["fifty cents", [50], [5000]],
    ["5%", [], [500]],
  ]);
});

describe("periods", () => {
  proves("days", [
    ["thirty (30) days", [30, "30 days"], [3, 31]],
    ["30 (thirty) calendar days", [30], []],
    ["a 45-day period", [45], [1]],
    ["ten (10) business days", [10], [14]],
    ["sixty (60) or more days", [60], []],
    ["two weeks", [14], [2]],
    ["six (6) months", [180], [6, 183]],
    ["twelve months", [360, 365, "12 months", "1 year"], [12, "12 months; 2 years"]],
    ["renews for an additional month", [30], [1]],
    ["for a year", [365], [1]],
    ["two successive one-year terms", [365], [2, 730]],
    ["one year and six months", [545], [365, 180]],
    ["one (1) year and six (6) months", [545], [365, 180]],
    ["terms are Net 30", [30], []],
    ["net 30 kg, net 1,250.00", [], [30, 1250]],
    ["give a month's notice, or a fortnight's", [30, 14], [1]],
    ["pay $5 a day, twice a year", [], [1, 365]],
    ["thirty [30] days", [30], []],
    ["thirty (30) to sixty (60) days", [30, 60], [90]],
    ["from $5 to 10 days, or Section 3 or 20 days", [10, 20], [5, 3]],
    ["two (2) Lease Years", [730], [2]],
    ["drei Monate, quinze jours, un año", [90, 15, 365], [3]],
    ["trente-six mois, vingt-quatre mois, treinta y cinco días", [], [180, 120, 5, 30]],
    ["30 kalenderdagen, 14 dni", [30, 14], []],
    ["for a year and a half, deux mois et demi", [547.5, 75], [365, 60]],
    ["by March 1 or 30 days after, Paragraph 4 - 20 days", [30, 20], [1, 4]],
    ["Total net 100", [], [100]],
    ["48 hours", [2], [48]],
    ["$30 within 10 days", [10], [30]],
    ["the 31 day of July", [], [31]],
    ["14 Tagen, 3 mois, 20 días", [14, 90, 20], [3]],
    ["三十日内，6个月，3月1日", [30, 180], [6, 1]],
  ]);
});

describe("text", () => {
  proves("text", [
    ["the State of NEW\nYORK", ["New York"], ["New Jersey", "York City", "ew York"]],
    [
      "Acme Inc., and BIRCH CORP, a firm",
      ["Acme, Inc.", "Birch Corp.", "Acme Inc"],
      ["Acme Corp.", "Birch Co."],
    ],
    ["version 2.10 of .5", ["2.10"], ["210", "2.1", "of 5"]],
    ["a Delaware-based, royalty-free firm", ["Delaware"], ["royalty", "based"]],
    ["PO-12345 for COVID-19", ["12345", "PO-12345"], ["2345", "19", "COVID"]],
    ["USD125,000", ["USD", "125000", "125000.00"], ["EUR", "125", "0125000"]],
    ["€1.250,50 or $7", ["EUR", "USD", "1250.50"], ["GBP", "1250"]],
    ["C$5, A$6, CAD $7, $8 Canadian", ["CAD", "AUD"], ["USD"]],
    [
      "IBAN GB29 NWBK 6016 1331 9268 19",
      ["GB29NWBK60161331926819"],
      ["GB29NWBK601613319268", "60161331926819"],
    ],
    ["+1 (415) 555-0134", ["+14155550134"], ["+14155550135", "+1415555013"]],
    ["1 250 000,50 in all", [], ["125000050"]],
    ["RD$5 in 3 Canadian provinces", [], ["USD", "CAD"]],
    ["US$5", ["USD"], ["SGD"]],
    ["Arkansas law", ["Arkansas"], ["Kansas"]],
    ["a non-exclusive, unlimited licence", ["non-exclusive", "nonexclusive"], ["exclusive", "limited"]],
    ["it is not transferable", ["not transferable"], ["transferable"]],
    ["Acme’s invoice no INV-2025-001", ["Acme", "INV-2025-001"], ["INV-2025", "INV-2025-002", "-"]],
    ["由北京星辰公司提供", ["北京星辰公司"], ["上海星辰公司"]],
  ]);
});
