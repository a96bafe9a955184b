import { useLayoutEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";

/** How much of a list was loaded. */
export interface Extent {
  length: number;
  /** The time of its first row. */
  newest?: string;
}

/** Where a view was left. It is kept in the history entry, so Back finds it even after a reload. */
interface Place {
  top: number;
  extent?: Extent;
}

// A reload of a list starts from its newest rows. This module loads with the first list, which may be at another address.
const [pageLoad] = performance.getEntriesByType("navigation");
if (
  pageLoad instanceof PerformanceNavigationTiming &&
  pageLoad.type === "reload" &&
  pageLoad.name === location.href &&
  !history.state?.isRestored
)
  forgetPlace();

export function forgetPlace(): void {
  history.replaceState(null, "");
}

export function keptPlace(): Place | null {
  return history.state;
}

/** Scrolls to where Back left off, once the rows are shown. The browser tries too early, while the page is still short. */
export function useKeptScroll(isShown: boolean, extent?: Extent): void {
  const href = new URL(useLocation().url, location.origin).href;
  useLayoutEffect(() => {
    const place = keptPlace();
    if (isShown && place) scrollTo(0, place.top);
  }, [isShown]);

  useLayoutEffect(() => {
    if (!isShown) return;
    const remember = (): void => {
      const place: Place = { top: scrollY, extent };
      if (location.origin + location.pathname + location.search === href) history.replaceState(place, "");
    };
    remember();
    // Not at each scroll event: browsers limit how often a page may write to its history.
    const events = ["scrollend", "click"];
    for (const event of events) addEventListener(event, remember, { capture: true });
    return () => {
      for (const event of events) removeEventListener(event, remember, { capture: true });
    };
  }, [isShown, href, extent]);
}
