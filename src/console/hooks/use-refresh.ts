import { useLayoutEffect } from "preact/hooks";
import { Store } from "../store.ts";

const requests = new Store(undefined);

/** Has the open view read its data again. A write can outlast the view that began it, or be stored with no reply. */
export function refresh(): void {
  requests.set(undefined);
}

// Another tab may have changed anything.
addEventListener("focus", refresh);

export function useRefresh(reload: () => void): void {
  useLayoutEffect(() => requests.subscribe(reload));
}
