import { randomBase62 } from "../../core/lib/ids.ts";
import { useAccess } from "../app/access.ts";
import { Store, useStore } from "../store.ts";
import { TabStore } from "../tab-store.ts";
import { pick } from "./edits.ts";
import { type Edit, fieldsToSave, type Saved } from "./save-edit.ts";

type Entries<Stored, Draft> = [id: string, Edit<Stored, Draft>][];

/** Unsaved forms by record id, with "" for a new record. They survive a look at another view, and a reload. */
export class Drafts<Stored extends Saved, Draft extends object> extends Store<
  ReadonlyMap<string, Edit<Stored, Draft>>
> {
  readonly draftOf: (record: Stored | undefined) => Draft;
  /** The last save and the id of its draft. The form that began it may have been closed and opened again since. */
  readonly lastSave = new Store<{ id: string; saved: Stored } | undefined>(undefined);
  /** During a save, a draft that is typed back to its base is still an edit: it undoes the save. */
  readonly saving = new Set<string>();
  readonly #kept: TabStore<Entries<Stored, Draft>>;

  constructor(draftOf: (record: Stored | undefined) => Draft, name: string) {
    super(new Map());
    this.draftOf = draftOf;
    this.#kept = new TabStore<Entries<Stored, Draft>>(`drafts.${name}`, [], {
      toKept: () => [...this.value],
    });
    this.#kept.subscribe(() => this.set(new Map(this.#kept.value)));
    // Closing the tab does lose them, and a page cannot tell that from a reload.
    addEventListener("beforeunload", (event) => {
      if (this.value.size > 0) event.preventDefault();
    });
  }

  /** Takes up the drafts that this account left before a reload. */
  open(accountId: string): void {
    this.#kept.open(accountId);
  }

  start(base: Stored | undefined): Edit<Stored, Draft> {
    return { base, draft: this.draftOf(base), idempotencyKey: randomBase62() };
  }

  keep(edit: Edit<Stored, Draft>): void {
    const id = edit.base?.id ?? "";
    const isEdited = this.saving.has(id) || fieldsToSave(edit, this.draftOf).length > 0;
    if (isEdited) this.set(new Map(this.value).set(id, edit));
    else this.discard(id);
  }

  /** Keeps these fields of a draft, as an edit of another record. */
  rebase(base: Stored, draft: Draft, fields: string[]): void {
    const edit = this.start(base);
    this.keep({ ...edit, draft: { ...edit.draft, ...pick(draft, fields) } });
  }

  discard(id: string): void {
    this.set(new Map([...this.value].filter(([other]) => other !== id)));
  }
}

export function useDrafts<Stored extends Saved, Draft extends object>(
  drafts: Drafts<Stored, Draft>,
): ReadonlyMap<string, Edit<Stored, Draft>> {
  drafts.open(useAccess().account.id);
  return useStore(drafts);
}
