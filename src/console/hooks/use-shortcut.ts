import { useLayoutEffect } from "preact/hooks";

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/** Ctrl or ⌘ with `key`, anywhere but in a dialog. */
export function useShortcut(key: string, act: () => void): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      if (!(event.metaKey || event.ctrlKey) || event.key.toLowerCase() !== key.toLowerCase()) return;
      event.preventDefault();
      if (!document.querySelector("dialog[open]")) act();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
}
