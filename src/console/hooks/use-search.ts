import { useLocation } from "preact-iso/router";
import { address, type Query } from "../address.ts";

export type Search = Partial<Record<string, string>>;

/** The address's query, which holds a view's filters and choices so that a link restores them. */
export function useSearch(): [Search, (change: Query) => void] {
  const { url, path, query, route } = useLocation();
  function setSearch(change: Query): void {
    // A slow reply may ask for this after the user has gone to another view.
    if (new URL(url, location.origin).pathname !== location.pathname) return;
    route(address(path, { ...query, ...change }), true);
  }
  return [query, setSearch];
}
