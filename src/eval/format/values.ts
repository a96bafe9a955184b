const MAX_SHOWN = 60;

export function percent(rate: number | null): string {
  return rate === null ? "n/a" : `${(rate * 100).toFixed(1)}%`;
}

export function usd(amount: number | null): string {
  if (amount === null) return "unknown";
  return `$${amount > 0 && amount < 0.001 ? amount.toFixed(6) : amount.toFixed(4)}`;
}

export function count(number: number, noun?: string): string {
  const digits = number.toLocaleString("en-US");
  return noun ? `${digits} ${noun}${number === 1 ? "" : "s"}` : digits;
}

/** As JSON, so that null and "null" differ, and short enough for a table. */
export function shown(value: unknown, most = MAX_SHOWN): string {
  const json = JSON.stringify(value ?? null);
  return json.length > most ? `${json.slice(0, most - 1).toWellFormed()}…` : json;
}

/** Controls, which move a cursor or are illegal in XML, and the marks that reverse the order of text. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

/** Text from a document, a golden set or a model, made safe to show. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string): string {
  return printable(text.replace(/[\t\n\r]+/g, " "));
}
