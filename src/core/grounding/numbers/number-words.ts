import type { Numeral } from "./numeral.ts";

interface Parsed {
  value: number;
  /** The index of the first word that was not used. */
  next: number;
}

const SMALL = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
  sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const SCALES = new Map(
  Object.entries({
    hundred: 100,
    thousand: 1e3,
    lakh: 1e5,
    million: 1e6,
    crore: 1e7,
    billion: 1e9,
    trillion: 1e12,
  }),
);
const PARTS = new Map(
  Object.entries({ half: 2, third: 3, quarter: 4, fourth: 4, fifth: 5, eighth: 8, tenth: 10 }),
);
const ORDINAL = /^(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)$/;

const VOCABULARY = [...SMALL, ...TENS, ...SCALES.keys(), ...PARTS.keys(), "and", "a", "point"]
  .concat("first", "second", "sixth", "seventh", "ninth", "thirds", "quarters", "fourths", "fifths", "tenths")
  .sort((a, b) => b.length - a.length)
  .join("|");
const WORD = new RegExp(VOCABULARY, "gi");
// Words may touch, since undoing hyphenation turns "twenty-⏎five" into "twentyfive".
const RUN = new RegExp(
  String.raw`\b(?:${VOCABULARY})(?:(?:(?<=thousand|illion),)?[\s-]{0,3}(?:${VOCABULARY})){0,40}(?=\b(?![À-ɏ])|day|week|month|year)`,
  "gi",
);

/** English numbers in words: "thirty", "two hundred and five thousand", "one and a half million". */
export function wordNumerals(text: string): Numeral[] {
  const numerals: Numeral[] = [];
  for (const run of text.matchAll(RUN)) {
    const found = [...run[0].matchAll(WORD)];
    const words = found.map(([word]) => word.toLowerCase());
    for (let at = 0; at < words.length; ) {
      const number = cardinal(words, at, Number.POSITIVE_INFINITY);
      const [first, last] = [found[at], number && found[number.next - 1]];
      at = number?.next ?? at + 1;
      // "twenty-first" is not twenty.
      if (!number || !first || !last || (number.value >= 20 && ORDINAL.test(words[at] ?? ""))) continue;
      const end = run.index + last.index + last[0].length;
      numerals.push({ start: run.index + first.index, end, values: [number.value] });
    }
  }
  return numerals;
}

/** The longest number at `at` whose scale words are all under `limit`. */
function cardinal(words: string[], at: number, limit: number): Parsed | undefined {
  const head = fraction(words, at) ?? withDecimals(words, at);
  if (!head) return undefined;
  let { value, next } = head;
  for (let previous = 1; ; ) {
    const scale = SCALES.get(words[next] ?? "") ?? 0;
    if (scale <= previous || (limit === 100 && scale > limit)) return { value, next };
    // "one million and five million" is two numbers.
    if (scale >= limit) return undefined;
    const rest = cardinal(words, next + (words[next + 1] === "and" ? 2 : 1), scale);
    value = Number((value * scale).toPrecision(15)) + (rest?.value ?? 0);
    next = rest?.next ?? next + 1;
    previous = scale;
  }
}

function withDecimals(words: string[], at: number): Parsed | undefined {
  const whole = belowHundred(words, at);
  if (!whole)
    return words[at] === "a" && SCALES.has(words[at + 1] ?? "") ? { value: 1, next: at + 1 } : undefined;
  const part = words[whole.next] === "and" ? fraction(words, whole.next + 1) : undefined;
  if (part) return { value: whole.value + part.value, next: part.next };
  if (words[whole.next] !== "point") return whole;
  let decimals = "";
  let next = whole.next + 1;
  for (let digits = belowHundred(words, next); digits; digits = belowHundred(words, next)) {
    decimals += digits.value;
    next = digits.next;
  }
  return decimals ? { value: Number(`${whole.value}.${decimals}`), next } : whole;
}

function belowHundred(words: string[], at: number): Parsed | undefined {
  const small = SMALL.indexOf(words[at] ?? "");
  if (small !== -1) return { value: small, next: at + 1 };
  const tens = TENS.indexOf(words[at] ?? "");
  if (tens === -1) return undefined;
  const units = SMALL.indexOf(words[at + 1] ?? "");
  const value = (tens + 2) * 10;
  return units >= 1 && units <= 9 ? { value: value + units, next: at + 2 } : { value, next: at + 1 };
}

function fraction(words: string[], at: number): Parsed | undefined {
  if (words[at] === "half") return { value: 0.5, next: at + (words[at + 1] === "a" ? 2 : 1) };
  const word = words[at + 1] ?? "";
  // "a third party" is no fraction, and "four quarters" is a count.
  const count = words[at] === "a" && /half|quarter/.test(word) ? 1 : SMALL.indexOf(words[at] ?? "");
  const parts = PARTS.get(word.replace(/s$/, "")) ?? 0;
  return count >= 1 && count < parts ? { value: count / parts, next: at + 2 } : undefined;
}
