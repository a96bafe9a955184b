// The key lives in sessionStorage: it survives a reload, and goes when the tab closes.
const NAME = "preamble.key";

export function storedKey(): string | null {
  return sessionStorage.getItem(NAME);
}

export function storeKey(key: string): void {
  sessionStorage.setItem(NAME, key);
}

export function forgetKey(): void {
  sessionStorage.removeItem(NAME);
}

/** A fragment never reaches a server. Replacing the entry keeps it out of the tab's history too. */
export function takeKeyFromAddress(): boolean {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  if (key === null) return false;
  history.replaceState(null, "", location.pathname + location.search);
  storeKey(key);
  return true;
}
