import { useEffect } from "preact/hooks";
import type { Query } from "./use-query.ts";

/** Loads a query again, `ms` after each answer or failure. Null stops it, and a hidden tab waits to be seen. */
export function usePoll({ loading, reload }: Query<unknown>, ms: number | null): void {
  useEffect(() => {
    if (loading || ms === null) return;
    const reloadIfSeen = (): void => {
      if (!document.hidden) reload();
    };
    const timer = setInterval(reloadIfSeen, ms);
    document.addEventListener("visibilitychange", reloadIfSeen);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", reloadIfSeen);
    };
  }, [loading, ms]);
}
