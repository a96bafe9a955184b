// A write can outlast the view that began it, and can be stored although its reply is lost.
// So whichever view is open when a write ends reads its data again.
import { useLayoutEffect } from "preact/hooks";
import { Store } from "../store.ts";

const requests = new Store(undefined);

export function readAgain(): void {
  requests.set(undefined);
}

export function useReadAgain(reload: () => void): void {
  useLayoutEffect(() => requests.subscribe(reload));
}
