import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation, useRoute } from "preact-iso/router";
import { type Query, useQuery } from "../hooks/use-query.ts";
import { refresh, useRefresh } from "../hooks/use-refresh.ts";
import { toast } from "../ui/toast.tsx";
import { type Drafts, useDrafts } from "./drafts.ts";
import type { Saved } from "./save-edit.ts";
import { unlessGone } from "./unless-gone.ts";

interface Api<Stored> {
  get: (id: string, options?: { signal: AbortSignal }) => Promise<Stored>;
  delete: (id: string) => Promise<void>;
}

export interface Opened<Stored> {
  query: Query<unknown>;
  /** The record has yet to be created. */
  isNew: boolean;
  /** For a deleted record, what its unsaved draft began from. */
  record: Stored | undefined;
  deleted: boolean;
  onStored: (record: Stored) => void;
  remove: (record: Stored) => Promise<void>;
}

/** The record that the address names, read again on each of its page's tabs. `path` is the address of its list. */
export function useRecord<Stored extends Required<Saved>, Draft extends object>(
  drafts: Drafts<Stored, Draft>,
  path: string,
  api: Api<Stored>,
  tab: string | undefined,
): Opened<Stored> {
  const { route } = useLocation();
  const routedId = useRoute().params.id;
  const [createdId, setCreatedId] = useState("");
  const id = routedId ?? createdId;
  const query = useQuery(
    async (signal) => ({ id, record: id ? await unlessGone(api.get(id, { signal })) : undefined }),
    [id, tab],
  );
  const edit = useDrafts(drafts).get(id);
  const found = query.data?.id === id ? query.data : undefined;
  const deleted = id !== "" && found !== undefined && !found.record;
  useRefresh(query.reload);

  // A slow reply may come after the page has closed, or has moved on to another record or a newer state of this one.
  const shown = useRef<typeof found>(undefined);
  useLayoutEffect(() => {
    shown.current = found;
    return () => {
      shown.current = undefined;
    };
  });

  function onStored(record: Stored): void {
    const { id = "", record: before } = shown.current ?? {};
    if (before?.id === record.id && before.updatedAt <= record.updatedAt) query.replace({ id, record });
  }

  function onCreated(record: Stored): void {
    query.replace({ id: record.id, record });
    if (routedId) {
      route(`${path}/${record.id}`, true);
      return;
    }
    // The router would draw a new form, and take the caret from someone who is still typing.
    history.replaceState(null, "", `${path}/${record.id}`);
    setCreatedId(record.id);
  }

  // The router takes the address for the new record's form still, so it would not notice a return to that.
  useLayoutEffect(() => {
    const forget = (): void => setCreatedId("");
    addEventListener("popstate", forget);
    return () => removeEventListener("popstate", forget);
  }, []);

  useLayoutEffect(() =>
    drafts.lastSave.subscribe(() => {
      const last = drafts.lastSave.value;
      if (last?.id === id && last.saved.id !== id) onCreated(last.saved);
      else if (last) onStored(last.saved);
    }),
  );

  useLayoutEffect(() => {
    if (found?.record && drafts.confirm(found.record)) toast(`Saved ${found.record.name}`);
  }, [found]);

  async function remove(record: Stored): Promise<void> {
    await api.delete(record.id).catch(async (error: unknown) => {
      // If it is gone, then only the reply was lost, or someone else was first.
      if (await unlessGone(api.get(record.id))) throw error;
    });
    drafts.discard(record.id);
    toast(`Deleted ${record.name}`);
    if (shown.current?.id === id) route(path, true);
    else refresh();
  }

  return { query, isNew: id === "", record: deleted ? edit?.base : found?.record, deleted, onStored, remove };
}
