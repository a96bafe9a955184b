import { useLocation } from "preact-iso/router";
import { address, type Query } from "../address.ts";

export type Search = Partial<Record<string, string>>;

/** The address's query, which holds a view's filters and choices so that a link restores them. */
export function useSearch(): [Search, (change: Query) => void] {
  const { path, query, route } = useLocation();
  return [query, (change) => route(address(path, { ...query, ...change }), true)];
}
