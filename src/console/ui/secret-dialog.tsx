import type { VNode } from "preact";
import { Store, useStore } from "../store.ts";
import { CopyButton } from "./copy-button.tsx";
import { Dialog } from "./dialog.tsx";

const waiting = new Store<{ title: string; secret: string }[]>([]);

addEventListener("beforeunload", (event) => {
  if (waiting.value.length > 0) event.preventDefault();
});

/** Shows a secret that the API gives only once, over whichever view is open by then. */
export function showSecret(title: string, secret: string): void {
  // Two tries of one request get the same secret.
  if (waiting.value.some((other) => other.secret === secret)) return;
  waiting.set([...waiting.value, { title, secret }]);
}

export function Secrets(): VNode | null {
  const [first] = useStore(waiting);
  if (!first) return null;
  const { title, secret } = first;
  return (
    <Dialog key={secret} title={title} confirm="Done" onClose={() => waiting.set(waiting.value.slice(1))}>
      <p>It is shown only now. Store it safely.</p>
      <div class="secret">
        <code class="grow">{secret}</code>
        <CopyButton label="Copy" text={secret} />
      </div>
    </Dialog>
  );
}
