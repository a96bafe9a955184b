import { useLayoutEffect } from "preact/hooks";
import { lateWrites } from "../app/writes.ts";

/** Reads again when what is shown may have changed: on a return from another tab, and when a write from an earlier view ends. */
export function useRefresh(reload: () => void): void {
  useLayoutEffect(() => {
    addEventListener("focus", reload);
    const unsubscribe = lateWrites.subscribe(reload);
    return () => {
      removeEventListener("focus", reload);
      unsubscribe();
    };
  });
}
