import { useLayoutEffect, useRef } from "preact/hooks";

/** For the code after a reply, which may come when the user has gone elsewhere. */
export function useIsMounted(): () => boolean {
  const mounted = useRef(true);
  useLayoutEffect(
    () => () => {
      mounted.current = false;
    },
    [],
  );
  return () => mounted.current;
}
