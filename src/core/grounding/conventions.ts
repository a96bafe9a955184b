/** How a document writes ambiguous forms, such as 1.250. Undefined where it gives no evidence, or uses both. */
export interface Conventions {
  decimalMark(): "." | "," | undefined;
  dateOrder(): "dayFirst" | "monthFirst" | undefined;
}

// These match only forms that cannot be a section number or a list of numbers.
const DECIMAL_POINT = /\d,\d{3}(?:,\d{3}|\.\d)|[$£€]\s?\d+\.\d\d?(?!\d)/;
const DECIMAL_COMMA = /\d\.\d{3}(?:\.\d{3}(?![.\d])|,\d)|[$£€]\s?\d+,\d\d(?!\d)|\d,\d\d?\s?(?:%|€|EUR)/;
const DAY_FIRST = /(?<![\d./-])(?:1[3-9]|2\d|3[01])(?:([/-])(?:0?[1-9]|1[0-2])\1\d\d|\.[01]?\d\.\d{4})/;
const MONTH_FIRST =
  /(?<![\d./-])(?:0?[1-9]|1[0-2])(?:([/-])(?:1[3-9]|2\d|3[01])\1\d\d|\.(?:1[3-9]|2\d|3[01])\.\d{4})/;

/** The text is searched only when a reading depends on it. */
export function conventionsOf(text: string): Conventions {
  return {
    decimalMark: either(text, [DECIMAL_POINT, "."], [DECIMAL_COMMA, ","]),
    dateOrder: either(text, [DAY_FIRST, "dayFirst"], [MONTH_FIRST, "monthFirst"]),
  };
}

function either<const Habit>(text: string, ...signs: [RegExp, Habit][]): () => Habit | undefined {
  let shown: [RegExp, Habit][] | undefined;
  return () => {
    shown ??= signs.filter(([sign]) => sign.test(text));
    return shown.length === 1 ? shown[0]?.[1] : undefined;
  };
}
