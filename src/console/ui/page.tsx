import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";

interface Props {
  title: string;
  parent?: [label: string, href: string];
  /** Beside the title. */
  facts?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, parent, facts, actions, children }: Props): VNode {
  useEffect(() => {
    document.title = `${title} · Preamble`;
  }, [title]);

  return (
    <div class="page">
      <header class="page-header">
        <div class="row grow">
          {parent && (
            <a class="crumb" href={parent[1]}>
              {parent[0]}
            </a>
          )}
          <h1>{title}</h1>
          {facts}
        </div>
        <div class="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}
