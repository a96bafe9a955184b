import { parseJson } from "../core/lib/json-exact.ts";
import { useAccess } from "./app/access.ts";
import { itemPrefix, storedKey } from "./app/key.ts";
import { Store, useStore } from "./store.ts";

interface Storing<Value> {
  /** The value as plain JSON, to be found after the reload. The browser may have no room for its documents. */
  toKept: (value: Value, withDocuments: boolean) => Value;
  fromKept?: (kept: Value) => Value;
}

/** State that also outlives a reload, in sessionStorage. It goes with the tab, at sign-out, or when another account signs in. */
export class TabStore<Value> extends Store<Value> {
  readonly #name: string;
  readonly #storing: Storing<Value>;
  #item: string | undefined;

  constructor(name: string, value: Value, storing: Storing<Value>) {
    super(value);
    this.#name = name;
    this.#storing = storing;
  }

  /** Takes up what this account left before the reload. Only the first call does anything. */
  open(accountId: string): void {
    if (this.#item) return;
    const item = itemPrefix(accountId) + this.#name;
    this.#item = item;
    const kept = sessionStorage.getItem(item);
    const { fromKept = (value) => value } = this.#storing;
    if (kept) this.set(fromKept(parseJson(kept)));
    addEventListener("beforeunload", (event) => {
      if (!this.#keep(item)) event.preventDefault();
    });
    // A phone may unload a hidden tab with no warning.
    document.addEventListener("visibilitychange", () => this.#keep(item));
  }

  /** Returns false if something had to be left out. */
  #keep(item: string): boolean {
    sessionStorage.removeItem(item);
    if (storedKey() === null) return true;
    for (const withDocuments of [true, false]) {
      try {
        sessionStorage.setItem(item, JSON.stringify(this.#storing.toKept(this.value, withDocuments)));
        return withDocuments;
      } catch {
        // Over the quota, which is about 5 MB.
      }
    }
    return false;
  }
}

export function useTabStore<Value>(store: TabStore<Value>): Value {
  store.open(useAccess().account.id);
  return useStore(store);
}
