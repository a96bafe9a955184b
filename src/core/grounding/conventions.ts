import { MEASURE, MONEY_LABEL } from "./numbers/money.ts";

type DateOrder = "dayFirst" | "monthFirst";

/** How a document writes ambiguous forms, such as 1.250. Undefined where it gives no evidence, or uses both. */
export interface Conventions {
  /** As its unmistakable amounts show. */
  decimalMark(): "." | "," | undefined;
  /** As its other numbers and its language suggest. */
  likelyDecimalMark(): "." | "," | undefined;
  /** Whether it names a currency whose amounts have three decimals. */
  hasThousandths(): true | undefined;
  groupsWithSpaces(): boolean | undefined;
  /** Whether it is a till's receipt, where a letter after a price is a tax code. */
  hasTaxCodes(): true | undefined;
  /** Whether it has an amount such as "193.00" with no digits just before it. */
  hasAlone(amount: string): boolean;
  dateOrder(): DateOrder | undefined;
}

/** Signs of equal weight, each with the habit that it shows. */
type Evidence<Habit> = [sign: RegExp, habit: Habit][];

const labelled = (digits: string): RegExp =>
  new RegExp(String.raw`${MONEY_LABEL}[\s:.=]{1,20}${digits}(?![.,]?\d|${MEASURE})`, "i");

// These match only forms that cannot be a section number or a list of numbers.
const AMOUNTS: Evidence<"." | ","> = [
  [/\d,\d{3}(?:,\d{3}|\.\d)|(?:[$£€]|RM)\s?\d+\.\d\d?(?!\d)/, "."],
  [/\d\.\d{3}(?:\.\d{3}(?![.\d])|,\d)|[$£€]\s?\d+,\d\d(?!\d)|\d,\d\d?\s?(?:%|€|EUR)/, ","],
];
const TOTALS: Evidence<"." | ","> = [
  [labelled(String.raw`[1-9]\d*\.\d\d`), "."],
  [labelled(String.raw`[1-9]\d*,\d\d`), ","],
];
const WHOLE_TOTALS: Evidence<"." | ","> = [
  [labelled(String.raw`[1-9]\d{0,2}\.\d{3}`), ","],
  [/\b(?:Rp|RP|IDR|VND)(?![A-Za-z])|₫/, ","],
];
const DECIMALS: Evidence<"." | ","> = [
  [/\S[ \t]{1,20}\d+\.(?!00)\d\d?(?![.,]?\d)/, "."],
  [/\s\d+,\d\d?(?![.,]?\d)|\s(?:der|und|für|het|een|los|las|che|não|dan|yang)\s/, ","],
];
const STYLE: Evidence<"." | ","> = [
  [/\b(?:the|and|of|with|[mb]illion)\b/i, "."],
  [/[1-9]\d?\d?\.000(?!\d)/, ","],
];
const THOUSANDTHS: Evidence<true> = [[/\b(?:KWD|KD|BHD|OMR|JOD|TND|LYD)(?![A-Za-z])/, true]];

const GROUPING: Evidence<boolean> = [
  [/\d 000(?!\d)|\d[\u00a0\u2009\u202f]\d{3}(?!\d)/, true],
  [/\d,\d{3}[.,]\d|\d\.\d{3}[.,]\d|[$£]\d+,\d{3}|\d[.,]000(?!\d)|\d{4}[.,]\d\d(?![.,]?\d)/, false],
];
const CURRENCY_GROUPING: Evidence<boolean> = [[/(?:[$£₹]|RM) ?\d+\.\d\d/, false]];

const LONE_AMOUNT = /(?<![\d.,'’]|\d )\d{3}\.\d\d(?!\d)/g;

const TILL: Evidence<true> = [
  [/\d[.,]\d\d ?[AC-JNSXZ][ \t]*$|^[ \t]*(?:Subtotal|SUB ?TOTAL|Change|CHANGE|Cashier|CASHIER)\b/m, true],
];

const DATES: Evidence<DateOrder> = [
  [/(?<![\d./-])(?:1[3-9]|2\d|3[01])(?:([/-])(?:0?[1-9]|1[0-2])\1\d\d|\.[01]?\d\.\d{4})/, "dayFirst"],
  [
    /(?<![\d./-])(?:0?[1-9]|1[0-2])(?:([/-])(?:1[3-9]|2\d|3[01])\1\d\d|\.(?:1[3-9]|2\d|3[01])\.\d{4})/,
    "monthFirst",
  ],
  [/\b(?:dd|jj|tt)[./-]mm[./-](?:yy|aa|jj)/i, "dayFirst"],
  [/\bmm[./-]dd[./-]yy/i, "monthFirst"],
];
/** Canada has a GST and North American numbers, and writes both orders. */
const CANADA = /\b(?:[HQ]ST|CAD|Canada|CANADA|[A-Z]\d[A-Z] \d[A-Z]\d)\b|, (?:ON|BC|QC|AB)\b/;
const STATES =
  "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]";
/** A currency or a tax of countries that put the day first; a ZIP code or a North American telephone number. */
const COUNTRY: Evidence<DateOrder> = [
  [
    /[£€₹]|\b(?:RM(?! \d{3}(?![.,]?\d))|Rp|MYR|IDR|INR|AUD|NZD|SGD|GST|VAT|TVA|IVA|MwSt|ABN|SDN\.? BHD)(?![A-Za-z])/,
    "dayFirst",
  ],
  [new RegExp(String.raw`, ?(?:${STATES}) \d{5}(?![.,]?\d)`), "monthFirst"],
  [/\([2-9]\d\d\) ?\d{3}-\d{4}|\bUSD\b|\bU\.S\./, "monthFirst"],
  [CANADA, "dayFirst"],
  [CANADA, "monthFirst"],
];
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}";
/** How the document spells out its dates. */
const SPELLED_DATES: Evidence<DateOrder> = [
  [new RegExp(String.raw`\b\d\d?(?:st|nd|rd|th)? ${MONTH},? \d{4}`, "i"), "dayFirst"],
  [new RegExp(String.raw`\b${MONTH}\.? \d\d?(?:st|nd|rd|th)?, ?\d{4}`, "i"), "monthFirst"],
];
const LANGUAGE: Evidence<DateOrder> = [
  [
    /(?<!\p{L})(?:und|für|vom|datum|rechnung|facture|factura|fattura|fecha|não|tarikh|tanggal|jalan)(?!\p{L})/iu,
    "dayFirst",
  ],
];
/** A bare $ is the US dollar here, as it is for a currency code. */
const DOLLARS: Evidence<DateOrder> = [[/(?<![A-Za-z])\$ ?\d/, "monthFirst"]];

/** The text is searched only when a reading depends on it. */
export function conventionsOf(text: string): Conventions {
  let alone: Set<string> | undefined;
  return {
    hasAlone(amount) {
      alone ??= new Set(text.match(LONE_AMOUNT));
      return alone.has(amount);
    },
    hasTaxCodes: habitOf(text, TILL),
    decimalMark: habitOf(text, AMOUNTS, TOTALS),
    likelyDecimalMark: habitOf(text, WHOLE_TOTALS, DECIMALS, STYLE),
    hasThousandths: habitOf(text, THOUSANDTHS),
    groupsWithSpaces: habitOf(text, GROUPING, CURRENCY_GROUPING),
    dateOrder: habitOf(text, DATES, COUNTRY, SPELLED_DATES, LANGUAGE, DOLLARS),
  };
}

/** The strongest evidence that the text has decides, if it all points one way. */
function habitOf<Habit>(text: string, ...strongestFirst: Evidence<Habit>[]): () => Habit | undefined {
  let shown: Habit[] | undefined;
  const search = (): Habit[] => {
    for (const evidence of strongestFirst) {
      const habits = evidence.filter(([sign]) => sign.test(text)).map(([, habit]) => habit);
      if (habits.length > 0) return [...new Set(habits)];
    }
    return [];
  };
  return () => {
    shown ??= search();
    return shown.length === 1 ? shown[0] : undefined;
  };
}
