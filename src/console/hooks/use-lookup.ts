import { useLayoutEffect } from "preact/hooks";
import { Store } from "../store.ts";
import type { Query } from "./use-query.ts";
import { useRefresh } from "./use-refresh.ts";

/** The lookups of the open view that have never loaded. One notice above the view covers them all. */
export const failedLookups = new Store<Query<unknown>[]>([]);

/** The answer to a query that a view can do without, such as the names for its ids or a picker's choices. */
export function useLookup<Data>(query: Query<Data>): Data | undefined {
  useRefresh(query.reload);
  useLayoutEffect(() => {
    if (!query.error || query.data !== undefined) return;
    failedLookups.set([...failedLookups.value, query]);
    return () => failedLookups.set(failedLookups.value.filter((other) => other !== query));
  }, [query.error, query.loading]);
  return query.data;
}
