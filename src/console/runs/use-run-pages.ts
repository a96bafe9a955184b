import type { Run } from "../../client/index.ts";
import type { RunFilters } from "../../contract/runs.ts";
import { useAccess } from "../app/access.ts";
import { type KeptPages, useKeptPages } from "../hooks/use-kept-pages.ts";

export function useRunPages(filters: RunFilters): KeptPages<Run> {
  const { client } = useAccess();
  return useKeptPages(
    (cursor, newest) => client.runs.list({ ...filters, to: newest ?? filters.to, cursor }),
    [JSON.stringify(filters)],
    ({ startedAt }) => startedAt,
  );
}
