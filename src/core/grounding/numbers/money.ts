import { textAfter, textBefore } from "./numeral.ts";

const NAMES: [currency: string, names: string][] = [
  ["BRL", String.raw`R\$|reais`],
  ["CAD", String.raw`(?:CA?|Can|Cdn\.? ?)\$|canadian(?: dollars?|(?! [a-z]))|cdn`],
  ["AUD", String.raw`AU?\$|australian dollars?`],
  ["NZD", String.raw`NZ ?\$|new zealand dollars?`],
  ["HKD", String.raw`HK ?\$|hong kong dollars?`],
  ["SGD", String.raw`SG?\$|singapore dollars?`],
  ["TWD", String.raw`NT ?\$`],
  ["MXN", String.raw`(?:MX|Mex)\$`],
  ["USD", String.raw`US\$|(?<![a-z])\$|(?:u\.?s\.? |united states )?dollars?`],
  ["GBP", "£|pounds?"],
  ["EUR", "€|euros?"],
  ["CNY", "元|rmb|yuan"],
  ["JPY", "¥|円|(?:japanese )?yen"],
  ["KRW", "₩|원|(?:korean )?won"],
  ["VND", "₫|đồng"],
  ["MYR", "rm|ringgit"],
  ["IDR", String.raw`rp\.?|rupiah`],
  ["PHP", "₱"],
  ["THB", "฿|baht"],
  ["INR", String.raw`₹|rs\.?|rupees?`],
];
const ANY_NAME = NAMES.map(([, names]) => `(${names})`).join("|");
const NAME_BEFORE = new RegExp(String.raw`(?:(?<![a-z])|(?=\W))(?:${ANY_NAME})\s?-?$`, "i");
const NAME_AFTER = new RegExp(String.raw`^\)?\s?(?:${ANY_NAME})(?![a-z])`, "i");
const CODE_BEFORE = /(?<![A-Z])([A-Z]{3})\s?\p{Sc}?-?$/u;
const CODE_AFTER = /^\)?\s?([A-Z]{3})\b/;
/** Codes that a clause in capitals may use as words. */
const WORD_CODES = ["ALL", "CUP", "PEN", "TOP", "TRY"];
/** Characters that Japanese writes otherwise, since both languages write ¥. */
const CHINESE = /[币价为额总费计应]|\d ?元|人民|RMB/;
const JAPANESE = /[円\p{sc=Hira}\p{sc=Kana}]|yen/iu;

/** Words that a till or an invoice prints just before a sum of money. */
export const MONEY_LABEL =
  "(?<![a-z])(?:(?:sub|grand)?total(?: sales)?|ttl|amount|amt|due|balance|cash|change|paid|payment|tendered|tax|vat|gst|discount|tunai|kembali(?:an)?|bayar|jumlah|harga|belanja|montant|ttc|(?:gesamt)?(?:betrag|summe)|importe)";
/** What shows that the number before it is not money, whatever its label. */
export const MEASURE = String.raw` ?(?:%|(?:[kmµ]?[gl]|[kcm]?m|t|lbs?|oz|ltr?|lit(?:re|er)s?|gal|kwh|h|hours?|units?)\b)`;
const LABEL_BEFORE = new RegExp(String.raw`(?:${MONEY_LABEL})[\s:.=-]{0,8}$`, "i");

/** ISO 4217's exceptions to two decimal places. `Intl` gives the places that are displayed, which differ. */
const DECIMALS: [places: number, codes: string][] = [
  [0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF"],
  [3, "BHD IQD JOD KWD LYD OMR TND"],
  [4, "CLF UYW"],
];

let codes: Set<string> | undefined;

/** The code of the currency written just before or after `text.slice(start, end)`. */
export function currencyBeside(text: string, start: number, end: number): string | undefined {
  return currencyOf(textBefore(text, start), text.slice(start, end), textAfter(text, end));
}

export function currencyBefore(text: string, start: number): string | undefined {
  return currencyOf(textBefore(text, start), "", "");
}

/** Not a currency that leads the next amount, as in "2 450 $5". */
export function currencyAfter(text: string, end: number): string | undefined {
  const after = textAfter(text, end);
  return /^ [^\s\d]{1,3}\d/.test(after) ? undefined : currencyOf("", "", after);
}

export function hasMoneyLabel(text: string, start: number): boolean {
  return LABEL_BEFORE.test(textBefore(text, start));
}

function currencyOf(before: string, amount: string, after: string): string | undefined {
  const written = [CODE_BEFORE.exec(before)?.[1], CODE_AFTER.exec(after)?.[1]].filter(isCurrencyCode);
  const code = written.find((one) => !WORD_CODES.includes(one));
  if (code) return code;
  const [leading, trailing] = [NAME_BEFORE.exec(before), NAME_AFTER.exec(after)].map(
    (named) => NAMES.find((_, index) => named?.[index + 1])?.[0],
  );
  // In "$5,000 Canadian" the word says which dollar.
  const currency =
    (leading === "USD" && trailing?.endsWith("D") ? trailing : leading) ?? trailing ?? written[0];
  if (currency !== "JPY") return currency;
  const around = before + amount + after;
  const hasFen = /\.\d\d$/.test(amount);
  return CHINESE.test(around) || (hasFen && !JAPANESE.test(around)) ? "CNY" : "JPY";
}

function isCurrencyCode(code: string | undefined): code is string {
  if (!code) return false;
  codes ??= new Set(Intl.supportedValuesOf("currency"));
  return codes.has(code);
}

/** How many decimal places the currency's minor unit stands for: 2 for cents, 0 for yen, 3 for fils. */
export function minorDigits(currency = "USD"): number {
  return DECIMALS.find(([, listed]) => listed.includes(currency))?.[0] ?? 2;
}

/** Whether prices in a currency have no decimals in practice, whatever its minor unit. */
export function isCountedWhole(currency: string): boolean {
  return minorDigits(currency) === 0 || currency === "IDR" || currency === "COP";
}

/** Multiplies by a power of ten without the rounding that makes 19.99 * 100 miss 1999. */
export function shift(value: number, places: number): number {
  const [digits, exponent] = value.toExponential().split("e");
  return Number(`${digits}e${Number(exponent) + places}`);
}
