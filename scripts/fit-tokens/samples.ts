import { usageOf } from "../../src/core/models/tokens/scan.ts";
import { readCorpus } from "../../test/support/corpus.ts";

export type Tokenizer = "old" | "new";

interface Row extends Record<Tokenizer, number> {
  id: string;
  kind: string;
  language?: string;
  text: string;
}

export interface Sample extends Row {
  /** Shared by rows that must stay on one side of a split. */
  source: number;
  usage: Map<number, number>;
}

/** A contract with its PDF text and its JSON; a language with its dialects; one exercise in many languages. */
function originOf({ id, language }: Row): string {
  return language?.match(/\p{L}+/u)?.[0] ?? id.match(/cuad-\w+|^multipl_e/)?.[0] ?? id;
}

/** About one in eight of a text's 20-character windows, chosen by content so that copies choose the same. */
function shinglesOf(text: string): Set<string> {
  const plain = text.toLowerCase().replace(/\s+/g, " ");
  const shingles = new Set<string>();
  for (let at = 0; at + 20 <= plain.length; at++) {
    if ((plain.charCodeAt(at) * 3 + plain.charCodeAt(at + 1)) % 8 === 0)
      shingles.add(plain.slice(at, at + 20));
  }
  return shingles;
}

/** Pairs of rows where a quarter of the shorter one is also in the other. */
function* nearDuplicates(rows: Row[]): Generator<[number, number]> {
  const shingles = rows.map((row) => shinglesOf(row.text));
  const holders = new Map<string, number[]>();
  for (const [index, own] of shingles.entries()) {
    const shared = new Map<number, number>();
    for (const shingle of own) {
      const earlier = holders.get(shingle) ?? [];
      for (const other of earlier) shared.set(other, (shared.get(other) ?? 0) + 1);
      holders.set(shingle, [...earlier, index]);
    }
    for (const [other, count] of shared) {
      if (count >= Math.max(5, Math.min(own.size, shingles[other]?.size ?? 0) / 4)) yield [index, other];
    }
  }
}

export function readSamples(): Sample[] {
  const rows: Row[] = readCorpus("token_counts.jsonl.gz");
  const origins = rows.map(originOf);
  let sources = origins.map((origin) => origins.indexOf(origin));
  for (const [a, b] of nearDuplicates(rows)) {
    const [from, to = 0] = [sources[a], sources[b]];
    if (from !== to) sources = sources.map((source) => (source === from ? to : source));
  }
  const numbers = [...new Set(sources)];
  return rows.map((row, index) => ({
    ...row,
    source: numbers.indexOf(sources[index] ?? 0),
    usage: usageOf(row.text),
  }));
}
