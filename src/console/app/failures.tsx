import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { failedLookups } from "../hooks/use-lookup.ts";
import { useStore } from "../store.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useAccess } from "./access.ts";
import { forgetFailure, keepWrites, writes } from "./writes.ts";

/** The failures that have no place in the open view. */
export function Failures(): VNode {
  const { id } = useAccess().account;
  const failed = useStore(writes).filter(({ failure }) => failure);
  useLayoutEffect(() => keepWrites(id), [id]);
  const lookups = useStore(failedLookups);
  const reload = (): void => {
    for (const lookup of lookups) lookup.reload();
  };
  return (
    <div class="failures stack tight" aria-live="polite">
      {failed.map((write) => (
        <Notice
          key={write.title}
          tone="warn"
          action={<Button onClick={() => forgetFailure(write.title)}>Dismiss</Button>}
        >
          <strong>{write.title}</strong>
          <p>{write.failure}</p>
        </Notice>
      ))}
      {lookups.length > 0 && (
        <Notice
          tone="warn"
          action={
            <Button busy={lookups.some(({ loading }) => loading)} onClick={reload}>
              Load them
            </Button>
          }
        >
          Some names and choices did not load, so ids may stand in for them.
        </Notice>
      )}
    </div>
  );
}
