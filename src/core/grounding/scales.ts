import { currencyBeside, shift } from "./money.ts";
import type { Numeral } from "./number-words.ts";

/** TEUR and k€ are thousands, MSEK millions. */
const IN_THOUSANDS = "[tk](?:€|eur|chf|usd|sek|nok|dkk|kr)";
const IN_MILLIONS = "m(?:eur|chf|usd|sek|nok|dkk|kr)";

const SCALES: [places: number, words: string][] = [
  [2, "hundred"],
  [12, "trillions?|tn|billionen|billones|triliun|трлн"],
  [9, "billions?|bn|bln|bil|mil+[ijy]ar\\p{L}*|mrd|mld|mil millones|bilh[ãõ]\\p{L}+|tỷ|млрд|миллиард\\p{L}*"],
  [7, "crores?"],
  [
    6,
    `mil+[ijy]?[oó]n\\p{L}*|miljoen|milh[ãõ]\\p{L}+|mio|mln|mn|mill(?=\\.)|juta|triệu|млн|миллион\\p{L}*|${IN_MILLIONS}`,
  ],
  [5, "lakhs?|lacs?"],
  [
    3,
    `thousands?|tausend|tsd|mille|mila|duizend|tusen|tusind|tys|tysi[ąę]\\p{L}+|ribu|nghìn|тыс\\p{L}*|${IN_THOUSANDS}`,
  ],
];
// The bracket is that of "five (5) million".
const SCALE = new RegExp(
  String.raw`^\)?[\s-]{0,3}(?:${SCALES.map(([, words]) => `(${words})`).join("|")})(?!\p{L})`,
  "iu",
);
const LEADING_SCALE = new RegExp(String.raw`(?<!\p{L})(?:(${IN_THOUSANDS})|${IN_MILLIONS})\s?-?$`, "iu");
// Not the M of "$500 M-F".
const ABBREVIATION = /^(?: (?!\p{L}+-[\p{L}\d]))?(k|mm?|b|mil|cr)(?![\p{L}\d&])/iu;
const LETTER_PLACES: Record<string, number> = { k: 3, m: 6, mm: 6, b: 9 };
const IBERIAN =
  /(?<!\p{L})(?:de(?! minimis)|del|el|los|por|para|que|em|es|é|R\$|reais|pesos|dólares)(?!\p{L})/u;
const REACH = 40;

/** The numeral times the scale written beside it, or undefined if there is none. */
export function withScale(text: string, numeral: Numeral): Numeral | undefined {
  const once = withScaleWord(text, numeral);
  // "5 hundred thousand" takes two scales, and nothing takes more.
  if (once) return withScaleWord(text, once) ?? once;
  const leading = LEADING_SCALE.exec(text.slice(Math.max(0, numeral.start - 8), numeral.start));
  return leading ? shifted(numeral, leading[1] ? 3 : 6, 0) : withAbbreviation(text, numeral);
}

function withScaleWord(text: string, numeral: Numeral): Numeral | undefined {
  const word = SCALE.exec(text.slice(numeral.end, numeral.end + REACH));
  const places = SCALES.find((_, index) => word?.[index + 1])?.[0];
  return word && places ? shifted(numeral, places, word[0].length) : undefined;
}

/** Without a currency, "5 m" is a length, "5 mil" a thickness and "5 Cr" a credit. */
function withAbbreviation(text: string, numeral: Numeral): Numeral | undefined {
  const { start, end } = numeral;
  const [written, letters = ""] = ABBREVIATION.exec(text.slice(end, end + REACH)) ?? [];
  if (!written) return undefined;
  const currency = currencyBeside(text, start, end + written.length);
  const by = (places: number): Numeral => shifted(numeral, places, written.length);
  const name = letters.toLowerCase();
  if (name === "cr") return currency === "INR" ? by(7) : undefined;
  if (name !== "mil") return currency || /^[kKM]/.test(written) ? by(LETTER_PLACES[name] ?? 0) : undefined;
  // A thousand in Spanish and Portuguese, a million in English.
  if (IBERIAN.test(text.slice(Math.max(0, start - REACH), end + REACH))) return by(3);
  if (currency === "USD" || currency === "GBP") return by(6);
  return currency ? { ...by(0), values: [] } : undefined;
}

function shifted({ start, end, values }: Numeral, places: number, length: number): Numeral {
  return { start, end: end + length, values: values.map((value) => shift(value, places)) };
}
