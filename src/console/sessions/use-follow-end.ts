import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

/** How near the end of the page counts as being at it, in pixels. */
const NEAR = 24;

/**
 * Keeps the end of the page in sight as the view grows, unless the user has scrolled up from it.
 * A change in `restart` goes back to the end.
 */
export function useFollowEnd(restart: unknown[]): void {
  const following = useRef(true);
  const lastTop = useRef(0);

  function noteScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = document.documentElement;
    if (scrollHeight - clientHeight - scrollTop <= NEAR && scrollTop >= lastTop.current)
      following.current = true;
    // A page that gets shorter moves up too, and stays at its very end.
    else if (scrollTop < lastTop.current) following.current = scrollHeight - clientHeight - scrollTop < 1;
    lastTop.current = scrollTop;
  }
  useEffect(() => {
    addEventListener("scroll", noteScroll);
    return () => removeEventListener("scroll", noteScroll);
  }, []);

  // The scroll event comes a frame late, so look before the view changes.
  noteScroll();
  useLayoutEffect(() => {
    following.current = true;
  }, restart);
  useLayoutEffect(() => {
    if (following.current) scrollTo(0, document.documentElement.scrollHeight);
    lastTop.current = document.documentElement.scrollTop;
  });
}
