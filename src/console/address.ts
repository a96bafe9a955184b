export type Query = Record<string, string | number | boolean | null | undefined>;

/** A view's address. Empty values are left out. */
export function address(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const search = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return search ? `${path}?${search}` : path;
}
