export const UNKNOWN = "–";

const LOCALE = "en-US";
const whole = new Intl.NumberFormat(LOCALE);
const short = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumFractionDigits: 1 });
const share = new Intl.NumberFormat(LOCALE, { style: "percent", maximumFractionDigits: 1 });
const usd = { style: "currency", currency: "USD", signDisplay: "negative" } as const;
const dollars = new Intl.NumberFormat(LOCALE, usd);
const fractions = new Intl.NumberFormat(LOCALE, { ...usd, maximumSignificantDigits: 3 });
const exact = new Intl.NumberFormat(LOCALE, {
  ...usd,
  minimumFractionDigits: 4,
  maximumFractionDigits: 4,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
});
const moment = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "medium" });
const utcDay = new Intl.DateTimeFormat(LOCALE, { month: "short", day: "numeric", timeZone: "UTC" });
const relative = new Intl.RelativeTimeFormat(LOCALE, { style: "narrow" });

export function count(value: number): string {
  return whole.format(value);
}

export function compact(value: number): string {
  return short.format(value);
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** One call costs a fraction of a cent, which must not read as nothing. Null is an unknown price. */
export function money(value: number | null): string {
  if (value === null) return UNKNOWN;
  return (value !== 0 && Math.abs(value) < 0.1 ? fractions : dollars).format(value);
}

/** The price of one call, to at least a hundredth of a cent, so that two can be compared. */
export function price(value: number | null): string {
  return value === null ? UNKNOWN : exact.format(value);
}

export function percent(value: number | null): string {
  return value === null ? UNKNOWN : share.format(value);
}

export function decimal(value: number | null): string {
  return value === null ? UNKNOWN : value.toFixed(2);
}

export function duration(ms: number | null): string {
  if (ms === null) return UNKNOWN;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function dateTime(iso: string): string {
  return moment.format(new Date(iso));
}

/** The ledger's days are in UTC. */
export function day(time: string | number): string {
  return utcDay.format(new Date(time));
}

export function ago(iso: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(iso)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 1440) return relative.format(-Math.floor(minutes / 60), "hour");
  return relative.format(-Math.floor(minutes / 1440), "day");
}

/** `value_mismatch` as "Value mismatch". */
export function words(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
}

export function json(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? "";
}

export function inlineJson(value: unknown): string {
  return JSON.stringify(value) ?? UNKNOWN;
}
