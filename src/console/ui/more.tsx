import type { VNode } from "preact";
import type { Pages } from "../hooks/use-pages.ts";
import { Button } from "./button.tsx";
import { ErrorNotice } from "./notice.tsx";

/** Loads a list's next page, if it has one. */
export function More({
  action,
  label = "Show more",
}: {
  action: Pages<unknown>["more"];
  label?: string;
}): VNode | null {
  if (!action) return null;
  return (
    <div class="more">
      <ErrorNotice error={action.error} />
      <Button busy={action.pending} onClick={action.run}>
        {label}
      </Button>
    </div>
  );
}
