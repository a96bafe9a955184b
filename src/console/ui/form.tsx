import type { ComponentChildren, VNode } from "preact";

export function Form({ onSubmit, children }: { onSubmit: () => void; children: ComponentChildren }): VNode {
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}
