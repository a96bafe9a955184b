import { parseJson } from "../core/lib/json-exact.ts";
import { isAbandoned, useAccess } from "./app/access.ts";
import { itemPrefix, ownsStorage, storeItem } from "./app/key.ts";
import { Store, useStore } from "./store.ts";

/** Ends the name of an item that gives up its room to any other. */
const EXPENDABLE = ".expendable";

interface Storing<Value, Kept> {
  /** The value as plain JSON, to be found after the reload. The browser may have no room for its documents. */
  toKept: (value: Value, withDocuments: boolean) => Kept;
  fromKept?: (kept: Kept) => Value;
  /** The user did not type it. So it makes room for what they did, and is no reason to ask before they leave. */
  isExpendable?: boolean;
  /** It is stored at each change, so that a duplicated tab starts from what is in view. */
  isSmall?: boolean;
}

/** State that also outlives a reload, in sessionStorage. It goes with the tab, at sign-out, or when another account signs in. */
export class TabStore<Value, Kept = Value> extends Store<Value> {
  readonly #name: string;
  readonly #storing: Storing<Value, Kept>;
  #item: string | undefined;

  constructor(name: string, value: Value, storing: Storing<Value, Kept>) {
    super(value);
    this.#name = storing.isExpendable ? name + EXPENDABLE : name;
    this.#storing = storing;
  }

  /** Takes up what this account left before the reload. Only the first call does anything. */
  open(accountId: string): void {
    if (this.#item) return;
    const item = itemPrefix(accountId) + this.#name;
    this.#item = item;
    const kept = sessionStorage.getItem(item);
    const { fromKept, isExpendable, isSmall } = this.#storing;
    if (kept) this.set(fromKept ? fromKept(parseJson(kept)) : parseJson(kept));
    addEventListener("beforeunload", (event) => {
      if (!this.#keep(item) && !isExpendable) event.preventDefault();
    });
    if (isSmall) this.subscribe(() => this.#keep(item));
    // A phone may unload a hidden tab with no warning.
    document.addEventListener("visibilitychange", () => this.#keep(item));
  }

  /** Returns false if something had to be left out. */
  #keep(item: string): boolean {
    const { toKept, isExpendable } = this.#storing;
    if (isAbandoned || !ownsStorage()) return true;
    sessionStorage.removeItem(item);
    for (const withDocuments of [true, false]) {
      const json = JSON.stringify(toKept(this.value, withDocuments));
      if (storeItem(item, json) || (!isExpendable && writeOverExpendable(item, json))) return withDocuments;
    }
    return false;
  }
}

/** Takes the room of the expendable items, and gives it back if that is still too little. */
function writeOverExpendable(item: string, json: string): boolean {
  const expendable = Object.entries(sessionStorage).filter(([name]) => name.endsWith(EXPENDABLE));
  for (const [name] of expendable) sessionStorage.removeItem(name);
  if (storeItem(item, json)) return true;
  for (const [name, kept] of expendable) storeItem(name, kept);
  return false;
}

export function useTabStore<Value, Kept>(store: TabStore<Value, Kept>): Value {
  store.open(useAccess().account.id);
  return useStore(store);
}
