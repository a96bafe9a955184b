import type { ComponentChildren, VNode } from "preact";

interface Props {
  title?: string;
  /** Beside the title. */
  note?: ComponentChildren;
  actions?: ComponentChildren;
  /** For content that reaches the edges, such as a table. */
  flush?: boolean;
  children: ComponentChildren;
}

export function Card({ title, note, actions, flush, children }: Props): VNode {
  return (
    <section class="card" aria-label={title}>
      {title && (
        <header>
          <h2 class="clip" title={title}>
            {title}
          </h2>
          <span class="muted grow">{note}</span>
          {actions}
        </header>
      )}
      {flush ? children : <div class="card-body stack">{children}</div>}
    </section>
  );
}
