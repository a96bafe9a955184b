import type { Preview, RunResult } from "../../client/index.ts";
import type { Marker } from "../../core/cache/marker.ts";
import { type Billing, billingOf } from "./billing.ts";

/** A preview's request, or the one that a run sent. */
export type PicturedRequest = Omit<Preview, "request"> & { request: object };

/** One bar of the picture. Its counts are estimates. */
export interface Row {
  name: string;
  tokens: number;
  /** Tokens that were trimmed to fit the budget. */
  cut: number;
  paint: Billing | "marked" | "unmarked";
  marker?: Marker;
}

export function rowsOf({ blocks, budget, cache }: PicturedRequest, result: RunResult | undefined): Row[] {
  const cuts = new Map(
    budget.sections
      .filter(({ status }) => status !== "kept")
      .map(({ name, originalTokens, tokens }) => [name, originalTokens - tokens]),
  );
  // An untrusted variable is trimmed alone, and sent inside the input.
  const cutFromInput = [...cuts].reduce(
    (sum, [name, cut]) => sum + (name.startsWith("variable:") ? cut : 0),
    0,
  );
  const sent: Omit<Row, "paint">[] = [
    // The provider adds the schema's text to the prefix. It is billed, and is no block of ours.
    ...budget.sections
      .filter(({ name }) => name === "output format")
      .map(({ name, tokens }) => ({ name, tokens, cut: 0 })),
    ...blocks.map(({ kind, name, role, tokens }, index) => ({
      name: role ? `${name.replace("message:", "turn ")}, ${role}` : name,
      tokens,
      cut: kind === "input" ? cutFromInput : (cuts.get(name) ?? 0),
      marker: cache.markers.find(({ block }) => block === index),
    })),
  ];

  const marked = sent.flatMap(({ marker }, index) => (marker ? index : []));
  // Usage is summed over the attempts, so after a repair it no longer says how this request was billed.
  const billing =
    result && (result.attempts ?? 1) === 1
      ? billingOf(
          sent.map(({ tokens }) => tokens),
          marked,
          result.usage,
        )
      : [];
  const painted = sent.map(
    (row, index): Row => ({
      ...row,
      paint: billing[index] ?? (index <= (marked.at(-1) ?? -1) ? "marked" : "unmarked"),
    }),
  );
  const dropped = budget.sections.filter(
    ({ name, status }) => status === "dropped" && name.startsWith("document:"),
  );
  return [
    ...joinFiles(painted),
    ...dropped.map(
      ({ name, originalTokens }): Row => ({ name, tokens: 0, cut: originalTokens, paint: "unmarked" }),
    ),
  ];
}

/** A PDF or an image is three blocks of one name: itself, and the tags around it. */
function joinFiles(rows: Row[]): Row[] {
  const joined: Row[] = [];
  for (const row of rows) {
    const last = joined.at(-1);
    if (last?.name === row.name && last.paint === row.paint && !last.marker)
      joined.splice(-1, 1, { ...row, tokens: last.tokens + row.tokens });
    else joined.push(row);
  }
  return joined;
}
