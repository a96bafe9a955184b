import { useLayoutEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";

/** The address that Back or Forward has just led to, until its rows are shown. */
let returnedTo: string | undefined;
addEventListener("popstate", () => {
  returnedTo = location.href;
});
addEventListener("click", () => (returnedTo = undefined), { capture: true });

/** How far each address was scrolled when it was left. */
const positions = new Map<string, number>();

export function isReturningTo(href: string): boolean {
  return returnedTo === href;
}

export function useHref(): string {
  return new URL(useLocation().url, location.origin).href;
}

/** Scrolls to where Back left off, once `rows` have loaded. The browser tries too early, while the page is still short. */
export function useKeptScroll(rows: unknown): void {
  const href = useHref();
  useLayoutEffect(() => {
    if (rows === undefined) return;
    if (isReturningTo(href)) scrollTo(0, positions.get(href) ?? 0);
    returnedTo = undefined;
    const remember = (): void => {
      if (location.href === href) positions.set(href, scrollY);
    };
    remember();
    addEventListener("scroll", remember);
    return () => removeEventListener("scroll", remember);
  }, [rows]);
}
