import type { VNode } from "preact";
import { Notice } from "../ui/notice.tsx";
import { type Drafts, useDrafts } from "./drafts.ts";
import type { Saved } from "./save-edit.ts";

interface Props<Stored extends Saved, Draft extends object> {
  drafts: Drafts<Stored, Draft>;
  /** The list's address. */
  path: string;
}

/** The way back to each unsaved draft, even one whose record was deleted and so is not in the list. */
export function DraftLinks<Stored extends Saved, Draft extends { name: string }>({
  drafts,
  path,
}: Props<Stored, Draft>): VNode | null {
  const edits = [...useDrafts(drafts)];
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
