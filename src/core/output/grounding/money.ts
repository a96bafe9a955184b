const NAMES: [currency: string, names: string][] = [
  ["BRL", String.raw`R\$|reais`],
  ["USD", String.raw`\$|dollars?`],
  ["GBP", "£|pounds?"],
  ["EUR", "€|euros?"],
  ["CNY", "元|rmb|yuan"],
  ["JPY", "¥|円|yen"],
  ["KRW", "₩|원|won"],
  ["VND", "₫|đồng"],
  ["INR", String.raw`₹|rs\.?|rupees?`],
];
const ANY_NAME = NAMES.map(([, names]) => `(${names})`).join("|");
const NAME_BEFORE = new RegExp(String.raw`(?:(?<![a-z])|(?=\W))(?:${ANY_NAME})\s?-?$`, "i");
const NAME_AFTER = new RegExp(String.raw`^\)?\s?(?:japanese |korean )?(?:${ANY_NAME})(?![a-z])`, "i");
const CODE_BEFORE = /(?<![A-Z])([A-Z]{3})\s?\p{Sc}?-?$/u;
const CODE_AFTER = /^\)?\s?([A-Z]{3})\b/;
const REACH = 20;

let codes: Set<string> | undefined;
const decimals = new Map<string, number>();

/** The code of the currency written just before or after `text.slice(start, end)`. */
export function currencyBeside(text: string, start: number, end: number): string | undefined {
  const before = text.slice(Math.max(0, start - REACH), start);
  const after = text.slice(end, end + REACH);
  const code = [CODE_BEFORE.exec(before)?.[1], CODE_AFTER.exec(after)?.[1]].find(isCurrencyCode);
  if (code) return code;
  const named = [NAME_BEFORE.exec(before), NAME_AFTER.exec(after)].find(Boolean);
  const currency = NAMES.find((_, index) => named?.[index + 1])?.[0];
  return currency === "JPY" && /元|人民币|RMB/.test(before + after) ? "CNY" : currency;
}

function isCurrencyCode(code: string | undefined): boolean {
  if (!code) return false;
  codes ??= new Set(Intl.supportedValuesOf("currency"));
  return codes.has(code);
}

/** How many decimal places the currency's minor unit stands for: 2 for cents, 0 for yen, 3 for fils. */
export function minorDigits(currency = "USD"): number {
  let digits = decimals.get(currency);
  if (digits === undefined) {
    const format = new Intl.NumberFormat("en", { style: "currency", currency });
    digits = format.resolvedOptions().maximumFractionDigits ?? 2;
    decimals.set(currency, digits);
  }
  return digits;
}

/** Multiplies by a power of ten without the rounding that makes 19.99 * 100 miss 1999. */
export function shift(value: number, places: number): number {
  const [digits, exponent] = value.toExponential().split("e");
  return Number(`${digits}e${Number(exponent) + places}`);
}
