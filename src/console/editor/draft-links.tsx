import type { VNode } from "preact";
import { type Store, useStore } from "../store.ts";
import { Notice } from "../ui/notice.tsx";

interface Props<Edits> {
  drafts: Store<Edits>;
  /** The list's address. */
  path: string;
}

/** The way back to each unsaved draft, even one whose record was deleted and so is not in the list. */
export function DraftLinks<Edits extends ReadonlyMap<string, { draft: { name: string } }>>({
  drafts,
  path,
}: Props<Edits>): VNode | null {
  const edits = [...useStore(drafts)];
  if (edits.length === 0) return null;
  return (
    <Notice tone="plain">
      <div class="row">
        Unsaved changes:
        {edits.map(([id, { draft }]) => (
          <a key={id} href={`${path}/${id || "new"}`}>
            {draft.name.trim() || "Unnamed"} (draft)
          </a>
        ))}
      </div>
    </Notice>
  );
}
