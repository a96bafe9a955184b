import type { ComponentChildren, VNode } from "preact";

/** A box that scrolls, and that the keyboard can reach to scroll it. */
export function Scroller({
  label,
  kind,
  children,
}: {
  label: string;
  kind: string;
  children: ComponentChildren;
}): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari gives a scrolling box no focus of its own.
    <section class={`scroller ${kind}`} aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

export function TextBlock({ label, text }: { label: string; text: string }): VNode {
  return (
    <Scroller label={label} kind="text-block">
      {text}
    </Scroller>
  );
}
