import { useMemo } from "preact/hooks";
import { type Action, useAction } from "../hooks/use-action.ts";
import { Store, useStore } from "../store.ts";
import { editedFields, pick } from "./edits.ts";

interface Saved {
  id: string;
  etag?: string;
}

/** `base` is the record as it was when the typing began, so that a save cannot undo someone else's. */
type Edit<Stored, Draft> = { base: Stored | undefined; draft: Draft };

/** Unsaved forms by record id, with "" for a new record. They survive a look at another view. */
export class Drafts<Stored extends Saved, Draft extends object> extends Store<
  ReadonlyMap<string, Edit<Stored, Draft>>
> {
  readonly draftOf: (record: Stored | undefined) => Draft;

  constructor(draftOf: (record: Stored | undefined) => Draft) {
    super(new Map());
    this.draftOf = draftOf;
    addEventListener("beforeunload", (event) => {
      if (this.value.size > 0) event.preventDefault();
    });
  }

  keep(base: Stored | undefined, draft: Draft): void {
    const id = base?.id ?? "";
    if (editedFields(this.draftOf(base), draft).length === 0) this.discard(id);
    else this.set(new Map(this.value).set(id, { base, draft }));
  }

  discard(id: string): void {
    this.set(new Map([...this.value].filter(([other]) => other !== id)));
  }
}

export interface Save {
  ifMatch: string | undefined;
  /** Keeps the fields of a request that were edited, so that an update leaves the others as they are stored. */
  edited: <Body extends object>(body: Body) => Partial<Body>;
}

export interface Editing<Draft> {
  draft: Draft;
  unsaved: boolean;
  change: (fields: Partial<Draft>) => void;
  discard: () => void;
  save: Action<[overwrite: boolean]>;
}

export function useEditing<Stored extends Saved, Draft extends object>(
  drafts: Drafts<Stored, Draft>,
  record: Stored | undefined,
  write: (draft: Draft, save: Save) => Promise<Stored>,
  reload?: () => void,
): Editing<Draft> {
  const id = record?.id ?? "";
  const stored = useMemo(() => ({ base: record, draft: drafts.draftOf(record) }), [record]);
  const current = (): Edit<Stored, Draft> => drafts.value.get(id) ?? stored;
  const unsaved = useStore(drafts).has(id);

  const save = useAction(async (overwrite: boolean) => {
    const { base, draft } = current();
    const fields = editedFields(drafts.draftOf(base), draft);
    const saved = await write(draft, {
      ifMatch: overwrite ? undefined : base?.etag,
      edited: (body) => pick(body, fields),
    });
    const latest = drafts.value.get(id)?.draft ?? draft;
    drafts.discard(id);
    // What was typed during the save is the start of the next edit.
    drafts.keep(saved, { ...drafts.draftOf(saved), ...pick(latest, editedFields(draft, latest)) });
  });

  return {
    draft: current().draft,
    unsaved,
    change: (fields) => drafts.keep(current().base, { ...current().draft, ...fields }),
    discard() {
      drafts.discard(id);
      save.clearError();
      // The save may have failed because someone else saved first, so fetch their version.
      reload?.();
    },
    save,
  };
}
