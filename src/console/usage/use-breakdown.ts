import type { UsageReport } from "../../client/index.ts";
import type { UsageQuery } from "../../contract/usage.ts";
import { useAccess } from "../app/access.ts";
import { type Query, useFilteredQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { GROUPINGS, type Grouping } from "./groupings.ts";
import { MEASURES, type Measure } from "./measures.ts";

/** The most that the API ranks. */
export const MOST_ROWS = 200;

interface Choice {
  grouping: Grouping;
  measure: Measure;
  metadataKey: string | undefined;
}

/** Its answer is null until a metadata field is named, and carries the choice that it was read for. */
export type BreakdownQuery = Query<(Choice & { report: UsageReport }) | null> & { choice: Choice };

/** Reads the breakdown that the address asks for. */
export function useBreakdown(scope: Partial<UsageQuery>): BreakdownQuery {
  const { client } = useAccess();
  const [search] = useSearch();
  const { by, show, field, rows } = search;
  const grouping = GROUPINGS.find(({ groupBy }) => groupBy === by) ?? GROUPINGS[0];
  const measure = MEASURES.find(({ id }) => id === show) ?? MEASURES[0];
  const { groupBy } = grouping;
  const metadataKey = groupBy === "metadata" ? field : undefined;
  const choice = { grouping, measure, metadataKey };
  // Percentiles read every run, so they are asked for only when they are shown.
  const asked = {
    ...scope,
    groupBy,
    metadataKey,
    latency: measure.id === "latency",
    limit: rows ? MOST_ROWS : undefined,
  };
  const query = useFilteredQuery(
    async (signal) =>
      groupBy === "metadata" && !metadataKey
        ? null
        : { ...choice, report: await client.usage.get(asked, { signal }) },
    [JSON.stringify(scope)],
    [JSON.stringify(search)],
  );
  return { ...query, choice };
}
