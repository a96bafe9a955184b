/** Once parsed, three bytes of `{},` take about sixty, so length alone does not bound memory. */
export const MAX_JSON_VALUES = 100_000;

/** Counts commas and opening brackets outside strings, one of which comes ahead of every nested value. */
export function hasTooManyValues(json: string, limit = MAX_JSON_VALUES): boolean {
  if (json.length <= limit) return false;
  let values = 0;
  for (let at = 0; at < json.length; at++) {
    const mark = json[at];
    if (mark === '"') at = closingQuote(json, at);
    else if ((mark === "," || mark === "[" || mark === "{") && ++values > limit) return true;
  }
  return false;
}

export function closingQuote(json: string, opening: number): number {
  for (let quote = json.indexOf('"', opening + 1); quote !== -1; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json[quote - 1 - backslashes] === "\\") backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return json.length;
}
