import { randomBase62 } from "../../core/lib/ids.ts";

// The key lives in sessionStorage: it survives a reload, and goes when the tab closes.
const NAME = "preamble.key";
const ACCOUNT_ITEM = "preamble.account.";
const OWNER = "preamble.page";
const pageId = randomBase62();

/** Marks the tab's storage as this page's, until a sign-out or the sign-in of a later page. */
export function claimStorage(): void {
  sessionStorage.setItem(OWNER, pageId);
}

/** False in a page that Back has brought to life after either. What it has in memory is then out of date. */
export function ownsStorage(): boolean {
  return sessionStorage.getItem(OWNER) === pageId;
}

export function storedKey(): string | null {
  return sessionStorage.getItem(NAME);
}

export function storeKey(key: string): void {
  sessionStorage.setItem(NAME, key);
}

export function forgetKey(): void {
  sessionStorage.removeItem(NAME);
}

/** Begins the name of all that this tab keeps for an account. */
export function itemPrefix(accountId: string): string {
  return `${ACCOUNT_ITEM}${accountId}.`;
}

/** Returns false if that would pass the quota, which is about 5 MB. */
export function storeItem(item: string, json: string): boolean {
  try {
    sessionStorage.setItem(item, json);
    return true;
  } catch {
    return false;
  }
}

/** A sign-in link, or a new key after a revoked one, changes the account with no sign-out. */
export function forgetOtherAccounts(accountId: string): void {
  for (const item of Object.keys(sessionStorage)) {
    if (item.startsWith(ACCOUNT_ITEM) && !item.startsWith(itemPrefix(accountId)))
      sessionStorage.removeItem(item);
  }
}

/** A fragment never reaches a server. Replacing the entry keeps it out of the tab's history too. */
export function takeKeyFromAddress(): boolean {
  const key = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("key");
  if (key === null) return false;
  history.replaceState(null, "", location.pathname + location.search);
  storeKey(key);
  return true;
}
