import type { Reading } from "./passage.ts";
import { type Passage, type Sources, valuesIn, wordsIn } from "./sources.ts";
import { isSpecific } from "./specificity.ts";
import type { Support } from "./support.ts";

interface Found {
  quote: string;
  passages: Passage[];
}

/**
 * Quotes that many values draw on, as a list's items do. They are indexed by what they state,
 * so that each value is tried against the few that may prove it and not against them all.
 */
export class QuotePool {
  readonly #found: Found[];
  /** The quotes that explain a failure: the first that is found, that is long enough, and that is given. */
  readonly #nearest: string[];
  readonly #byValue = new Map<Reading, Map<string | number, string[]>>();
  #byWords: Map<string, Found[]> | undefined;

  constructor(quotes: readonly string[], minLength: number | undefined, sources: Sources) {
    const specific = [...new Set(quotes)].filter((quote) => isSpecific(quote, minLength, sources));
    this.#found = specific
      .map((quote) => ({ quote, passages: sources.passages(quote) }))
      .filter(({ passages }) => passages.length > 0);
    this.#nearest = [this.#found[0]?.quote, specific[0], quotes[0]].filter((quote) => quote !== undefined);
  }

  /** Every quote that may prove a value, and then those that explain why none did. */
  *candidates({ stated, words }: Support): Generator<string> {
    if (words) yield* this.#withWords(words);
    for (const { reading, values } of stated) yield* this.#stating(reading).get(values[0] ?? "") ?? [];
    yield* this.#nearest;
  }

  #stating(reading: Reading): Map<string | number, string[]> {
    let index = this.#byValue.get(reading);
    if (!index) {
      index = new Map();
      for (const { quote, passages } of this.#found) {
        const values = new Set(passages.flatMap((passage) => [...valuesIn(passage, reading)]));
        for (const value of values) addTo(index, value, quote);
      }
      this.#byValue.set(reading, index);
    }
    return index;
  }

  /** Looks only at the quotes that hold the value's rarest few characters. */
  *#withWords(words: string): Generator<string> {
    const index = this.#gramIndex();
    const rarest = gramsOf(words)
      .map((gram) => index.get(gram) ?? [])
      .reduce((fewest, quotes) => (quotes.length < fewest.length ? quotes : fewest), this.#found);
    for (const found of rarest) if (keyOf(found).includes(words)) yield found.quote;
  }

  #gramIndex(): Map<string, Found[]> {
    if (!this.#byWords) {
      this.#byWords = new Map();
      for (const found of this.#found)
        for (const gram of gramsOf(keyOf(found))) addTo(this.#byWords, gram, found);
    }
    return this.#byWords;
  }
}

const GRAM = 4;

function gramsOf(key: string): string[] {
  return [...new Set(Array.from({ length: key.length - GRAM + 1 }, (_, at) => key.slice(at, at + GRAM)))];
}

/** All of a quote's passages fold to the same key. */
function keyOf({ passages: [first] }: Found): string {
  return first ? wordsIn(first).key : "";
}

function addTo<Key, Item>(index: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!index.get(key)?.push(item)) index.set(key, [item]);
}
