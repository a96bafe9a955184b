import type { Conventions } from "../conventions.ts";
import { currencyAfter, currencyBefore, currencyBeside, hasMoneyLabel, shift } from "./money.ts";
import { type Numeral, textAfter, textBefore, undecided } from "./numeral.ts";

/** TEUR and k€ are thousands, MSEK millions. */
const IN_THOUSANDS = "[tk](?:€|eur|chf|usd|sek|nok|dkk|kr)";
const IN_MILLIONS = "m(?:eur|chf|usd|sek|nok|dkk|kr|dh)";

const SCALES: [places: number, words: string][] = [
  [2, "hundred"],
  [12, "trillions?|tr?n|billionen|billones|triliun|трлн"],
  [
    9,
    "billions?|bn|bln|bil|mil+[ijy]ar\\p{L}*|mrds?|mlds?|mds?(?= ?(?:\\p{Sc}|eur|usd|d[e'’]))|mdkr|mia(?=\\.? ?kr)|miliar|mil millones|bilh[ãõ]\\p{L}+|tỷ|млрд|миллиард\\p{L}*|мільярд\\p{L}*|δισ(?:εκατομμ\\p{L}+)?|مليار(?:ات)?|พันล้าน(?:บาท)?",
  ],
  [7, "crores?|करोड\\p{M}?"],
  [
    6,
    `mil+[ijy]?[oó]n\\p{L}*|miljoen|milh[ãõ]\\p{L}+|mio|mln|mn|mill(?=\\.)|juta|jt|triệu|млн|миллион\\p{L}*|мільйон\\p{L}*|milj(?=\\.)|miljoon\\p{L}+|milioane|εκατ(?:ομμ\\p{L}+)?|مليون|ملايين|ล้าน(?:บาท)?|${IN_MILLIONS}`,
  ],
  [5, "lakhs?|lacs?|लाख"],
  [
    3,
    `thousands?|tausend|tsd|mille|mila|duizend|tusen|tusind|tys|tysi[ąę]\\p{L}+|ribu|rb|nghìn|тыс\\p{L}*|тис(?:яч\\p{L}*)?|tis(?=\\.)|tisíc\\p{L}*|tuhatta|bin(?= ?(?:tl|lira|₺))|χιλιάδ\\p{L}+|ألف|آلاف|हज\\p{M}?ार|${IN_THOUSANDS}`,
  ],
];
// The bracket is that of "five (5) million".
const SCALE = new RegExp(
  String.raw`^\)?[\s-]{0,3}(?:${SCALES.map(([, words]) => `(${words})`).join("|")})(?!\p{L})`,
  "iu",
);
/** Scales that also start a name or a label: THOUSAND ISLAND, Mille Crepe, TN TAX, BIL NO. */
const STARTS_NAME =
  /^\s(?:THOUSAND|Thousand|MIL(?:LE|A)|Mil(?:le|a)|BIL|Bil|TN|MN|RB|JT|LAC)(?:[ .:#]{1,3}[\p{Lu}]|(?<=\n.+)[ .:#]{1,3}\d)/u;
const LEADING_SCALE = new RegExp(String.raw`(?<!\p{L})(?:(${IN_THOUSANDS})|${IN_MILLIONS})\s?-?$`, "iu");
// Not the M of "$500 M-F".
const ABBREVIATION = /^(?: (?!\p{L}+-[\p{L}\d]))?(k|mm?|b|t|mil|cr|l)(?![\p{L}\d&])/iu;
const LETTER_PLACES: Record<string, number> = { k: 3, m: 6, mm: 6, b: 9, t: 12 };
const IBERIAN =
  /(?<!\p{L})(?:de(?! minimis)|del|el|los|por|para|que|em|es|é|R\$|reais|pesos|dólares)(?!\p{L})/u;
/** Words beside which a letter is a scale: sums too large for a till, and crowds. */
const LARGE_SUM =
  /\b(?:revenues?|valuation|valued|market cap|raised|funding|profit|net income|net sales|ebit(?:da)?|assets|debt|salary|arr|gdp|aum)\b/i;
const CROWD =
  /^ (?:users|people|customers|subscribers|followers|views|downloads|shares|units|tokens|rows)\b/i;
/** Letters between a number and a currency sign, or glued to a price, that are not known to leave it as it is. */
const UNKNOWN_BEFORE_SIGN =
  /^ ?(?!(?:x|HT|TTC|de|in|en|or|to|at|for|and)\b)\p{L}{1,4}(?:\. ?)?\p{Sc}(?! ?\d)/u;
/** Scales that differ between languages: Bio. is a German trillion and a Swiss banker's billion. */
const UNSURE_SCALE = /^ ?(?:Mds?|Bio|Mia|Mill|Bill)(?!\p{L})(?! \p{Lu}\p{Ll}+(?<!Euro|Dollar|Franken)\b)/u;
const PRICE_RANGE = /\p{Sc}[\d.,]+ ?(?:-|to) ?$/u;
const UNKNOWN_SUFFIX = /^(?!(?:ea|each|p[amw]?|pcm|per|net|off|only|mo|yr|x|and|for|in|to|or)\b)[a-z]{1,4}\b/;

/** The numeral times the scale written beside it, or undefined if there is none. */
export function withScale(text: string, numeral: Numeral, conventions: Conventions): Numeral | undefined {
  const once = withScaleWord(text, numeral);
  // "5 hundred thousand" takes two scales, and nothing takes more.
  if (once) return withScaleWord(text, once) ?? once;
  const leading = LEADING_SCALE.exec(text.slice(Math.max(0, numeral.start - 8), numeral.start));
  if (leading) return shifted(numeral, leading[1] ? 3 : 6, 0);
  if (ABBREVIATION.test(textAfter(text, numeral.end))) return withAbbreviation(text, numeral, conventions);
  return hasUnknownScale(text, numeral) ? { start: numeral.start, end: numeral.end, values: [] } : undefined;
}

function hasUnknownScale(text: string, { start, end }: Numeral): boolean {
  const after = textAfter(text, end);
  const isUnknown =
    UNKNOWN_BEFORE_SIGN.test(after) ||
    (UNSURE_SCALE.test(after) && end - start < 6 && !/[.,]\d\d$/.test(text.slice(start, end))) ||
    (UNKNOWN_SUFFIX.test(after) && currencyBefore(text, start));
  return Boolean(isUnknown) && !currencyAfter(text, end);
}

function withScaleWord(text: string, numeral: Numeral): Numeral | undefined {
  const word = SCALE.exec(textAfter(text, numeral.end));
  const places = SCALES.find((_, index) => word?.[index + 1])?.[0];
  if (!word || !places) return undefined;
  const scaled = shifted(numeral, places, word[0].length);
  if (!STARTS_NAME.test(textAfter(text, numeral.end)) || currencyAfter(text, scaled.end)) return scaled;
  const digits = text.slice(numeral.start, numeral.end);
  const isPrice = /[.,]\d\d$/.test(digits) && (digits.endsWith("0") || /[\n\t]/.test(word[0]));
  return isPrice ? undefined : undecided(scaled, [numeral.values, scaled.values]);
}

/** Without a currency, "5 m" is a length, "5 mil" a thickness and "5 Cr" a credit. */
function withAbbreviation(text: string, numeral: Numeral, conventions: Conventions): Numeral | undefined {
  const { start, end } = numeral;
  const [written, letters = ""] = ABBREVIATION.exec(textAfter(text, end)) ?? [];
  if (!written) return undefined;
  const currency = currencyBeside(text, start, end + written.length);
  const by = (places: number): Numeral => shifted(numeral, places, written.length);
  const name = letters.toLowerCase();
  if (name === "cr") return currency === "INR" ? by(7) : undefined;
  if (name === "l") return currency === "INR" && !conventions.hasTaxCodes() ? by(5) : undefined;
  if (name !== "mil") {
    const scaled = by(LETTER_PLACES[name] ?? 0);
    const isScale = isScaleLetter(text, scaled, written, conventions);
    if (isScale === undefined) return undecided(scaled, [numeral.values, scaled.values]);
    return isScale ? scaled : undefined;
  }
  // A thousand in Spanish and Portuguese, a million in English.
  if (IBERIAN.test(textBefore(text, start) + text.slice(start, end) + textAfter(text, end))) return by(3);
  if (currency === "USD" || currency === "GBP") return by(6);
  return currency ? undecided(by(0), [by(3).values, by(6).values]) : undefined;
}

/** True for the B of "$3.5B", false for a unit or the tax code of "£3.50 B", and undefined if it may be either. */
function isScaleLetter(
  text: string,
  { start, end }: Numeral,
  letter: string,
  conventions: Conventions,
): boolean | undefined {
  const line = textBefore(text, start).replace(/^.*\n/s, "");
  const digits = text.slice(start, end - letter.length);
  const after = textAfter(text, end);
  const isMoney = currencyBeside(text, start, end) !== undefined || PRICE_RANGE.test(line);
  const isGlued = !letter.startsWith(" ");
  if (CROWD.test(after)) return true;
  // Tonnes.
  if (/t/i.test(letter) && (!isMoney || letter.endsWith("t"))) return false;
  if (LARGE_SUM.test(line) && (isMoney || /[A-Zk]$/.test(letter))) return true;

  const endsLine = !/^(?: \p{Ll}|[.,)]|\p{Sc})/u.test(after);
  if (/[.,]\d\d$/.test(digits) && /^ ?[A-Z]$/.test(letter) && endsLine) {
    const isInCapitals =
      /\p{Lu}{2}/u.test(line.replace(/\b(?:USD|EUR|GBP|US)\b/, "")) && !/\p{Ll}{3}/u.test(line);
    if (isInCapitals || letter.endsWith("T") || conventions.hasTaxCodes()) return false;
    // A scale seldom has a last zero: 3.5 B, not 3.50 B.
    if (!isGlued) return digits.endsWith("0") || !isMoney ? false : undefined;
    return isMoney && !(letter === "B" && digits.endsWith("0")) ? true : undefined;
  }
  if (isMoney || letter === "k") return true;
  // 5M may be metres, 4K a screen and 12B a flat.
  if (!/^[KMB]$/.test(letter)) return false;
  return hasMoneyLabel(text, start) || undefined;
}

function shifted({ start, end, values, readings }: Numeral, places: number, length: number): Numeral {
  const scale = (value: number): number => shift(value, places);
  return {
    start,
    end: end + length,
    values: values.map(scale),
    readings: readings?.map((cells) => [...cells.slice(0, -1), ...cells.slice(-1).map(scale)]),
  };
}
