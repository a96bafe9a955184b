import { useRef } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { type Query, useQuery } from "../hooks/use-query.ts";
import { type Drafts, useDrafts } from "./drafts.ts";
import type { Saved } from "./save-edit.ts";
import { isGone } from "./unless-gone.ts";

interface Opened<Stored> {
  query: Query<unknown>;
  /** For a deleted record, what its unsaved draft began from. */
  record: Stored | undefined;
  deleted: boolean;
  onStored: (record: Stored) => void;
}

/** The record that a page edits. `path` is the address of its list. */
export function useRecord<Stored extends Saved, Draft extends object>(
  drafts: Drafts<Stored, Draft>,
  path: string,
  id: string,
  read: (id: string, options: { signal: AbortSignal }) => Promise<Stored>,
): Opened<Stored> {
  const { route } = useLocation();
  const query = useQuery(async (signal) => ({ id, record: await read(id, { signal }) }), [id]);
  const edit = useDrafts(drafts).get(id);
  const deleted = isGone(query.error) && !query.loading;
  const stored = query.data?.id === id ? query.data.record : undefined;
  const shownId = useRef(id);
  shownId.current = id;
  return {
    query,
    record: deleted ? edit?.base : stored,
    deleted,
    onStored(record) {
      // A slow reply may come after the page has moved on to another record.
      if (shownId.current !== id) return;
      if (record.id === stored?.id) query.replace({ id, record });
      else route(`${path}/${record.id}`, true);
    },
  };
}
