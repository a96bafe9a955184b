import { emptySummary, type Pace, type SeenHead, type Series, type Summary } from "../core/cache/reuse.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import type { Ttl } from "../core/provider.ts";

type StoredSighting = [
  hash: string,
  series: number,
  ageMs: number,
  pace: Pace,
  ttl: Ttl | 0,
  followed: Ttl | 0,
  mixed?: 0 | 1,
];

/** The JSON in `reuse.summary`. Rows that earlier releases wrote must stay readable. */
interface StoredSummary {
  at: number;
  series: [name: string, Series][];
  sightings: StoredSighting[];
  heads?: SeenHead[];
  /** Release 0.1.0 kept only the latest call's head. */
  opening?: Omit<SeenHead, "at"> | null;
  doubt?: number;
}

export function formatSummary({ at, series, sightings, heads, doubt }: Summary): string {
  const names = [...series.keys()];
  const stored: StoredSummary = {
    at,
    series: [...series].map(([name, { tallies, pickedAt }]) => [
      name,
      { tallies: rounded(tallies), pickedAt },
    ]),
    sightings: [...sightings].map(([hash, seen]) => [
      hash,
      names.indexOf(seen.series),
      at - seen.at,
      seen.pace,
      seen.ttl ?? 0,
      seen.followed ?? 0,
      seen.mixed ? 1 : 0,
    ]),
    heads,
    doubt,
  };
  return JSON.stringify(stored);
}

function rounded(tallies: Series["tallies"]): Series["tallies"] {
  return parseJson(
    JSON.stringify(tallies, (_, value) => (typeof value === "number" ? +value.toFixed(4) : value)),
  );
}

export function parseSummary(text: string | undefined): Summary {
  if (text === undefined) return emptySummary();
  const {
    at,
    series,
    sightings,
    opening,
    heads = opening ? [{ ...opening, at }] : [],
    doubt = 0,
  }: StoredSummary = parseJson(text);
  const summary: Summary = { at, series: new Map(series), sightings: new Map(), heads, doubt };
  for (const [hash, index, age, pace, ttl, followed, mixed] of sightings) {
    const name = series[index]?.[0];
    if (name)
      summary.sightings.set(hash, {
        series: name,
        at: at - age,
        pace,
        ttl: ttl || null,
        mixed: mixed === 1,
        followed: followed || null,
      });
  }
  return summary;
}
