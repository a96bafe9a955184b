import type { VNode } from "preact";

interface Props {
  label: string;
  tabs: [label: string, href: string, current: boolean][];
}

/** Each tab is a link, so that it has an address. */
export function Tabs({ label, tabs }: Props): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(([text, href, current]) => (
        <a key={href} href={href} aria-current={current ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}
