import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Store, useStore } from "../store.ts";

const SHOWN_MS = 4000;
const latest = new Store<{ text: string } | undefined>(undefined);

/** Confirms that something was done. A failure belongs beside its cause, where it stays. */
export function toast(text: string): void {
  latest.set({ text });
}

export function Toast(): VNode {
  const message = useStore(latest);
  useEffect(() => {
    const timer = setTimeout(() => latest.set(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [message]);
  return <div role="status">{message && <p class="toast">{message.text}</p>}</div>;
}
