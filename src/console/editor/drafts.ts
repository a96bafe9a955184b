import { randomBase62 } from "../../core/lib/ids.ts";
import { isAbandoned, useAccess } from "../app/access.ts";
import { forgetFailure, reportFailure } from "../app/writes.ts";
import { Store, useStore } from "../store.ts";
import { TabStore } from "../tab-store.ts";
import { editedFields, pick } from "./edits.ts";
import { type Edit, fieldsToSave, type Question, type Saved } from "./save-edit.ts";

type Entries<Stored, Draft> = [id: string, Edit<Stored, Draft>][];

/** How far a draft's last save got. */
export interface SaveState<Stored> {
  pending?: boolean;
  /** The fields that a pending save sends. */
  fields?: string[];
  error?: unknown;
  /** What must be answered before it goes on. */
  question?: Question<Stored>;
  /** It found the record gone. */
  deleted?: boolean;
}

/** Unsaved forms by record id, with "" for a new record. They survive a look at another view, and a reload. */
export class Drafts<Stored extends Saved, Draft extends object> extends Store<
  ReadonlyMap<string, Edit<Stored, Draft>>
> {
  readonly draftOf: (record: Stored | undefined) => Draft;
  /** The last save and the id of its draft. The form that began it may have been closed and opened again since. */
  readonly lastSave = new Store<{ id: string; saved: Stored } | undefined>(undefined);
  /** By the draft's id, since a save goes on when its form is closed. */
  readonly saves = new Store<ReadonlyMap<string, SaveState<Stored>>>(new Map());
  /** The ids whose form is open. */
  readonly onScreen = new Set<string>();
  readonly #kept: TabStore<Entries<Stored, Draft>>;
  readonly #describe: (record: Stored | undefined) => string;

  /** `describe` gives what a notice calls the record. */
  constructor(
    draftOf: (record: Stored | undefined) => Draft,
    name: string,
    describe: (record: Stored | undefined) => string,
  ) {
    super(new Map());
    this.draftOf = draftOf;
    this.#describe = describe;
    this.#kept = new TabStore<Entries<Stored, Draft>>(`drafts.${name}`, [], {
      toKept: () => [...this.value],
    });
    this.#kept.subscribe(() => this.set(new Map(this.#kept.value)));
    // Closing the tab does lose them, and a page cannot tell that from a reload.
    addEventListener("beforeunload", (event) => {
      if (this.value.size > 0 && !isAbandoned) event.preventDefault();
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
    // During a save, a draft that is typed back to its base is still an edit: it undoes the save.
    const isEdited = this.saves.value.get(id)?.pending || fieldsToSave(edit, this.draftOf).length > 0;
    if (isEdited) this.set(new Map(this.value).set(id, edit));
    else this.discard(id);
  }

  /** Changes a draft, unless it has been discarded. */
  amend(id: string, fields: Partial<Edit<Stored, Draft>>): void {
    const edit = this.value.get(id);
    if (edit) this.keep({ ...edit, ...fields });
  }

  setSave(id: string, state: SaveState<Stored>): void {
    if (!this.value.has(id)) return;
    this.saves.set(new Map(this.saves.value).set(id, state));
    // It may have been typed back to its base meanwhile.
    this.amend(id, {});
  }

  /** Ends a save. What was typed since `sent` is the start of the next edit. */
  finish(id: string, sent: Draft, saved: Stored): void {
    const typed = this.value.get(id)?.draft ?? sent;
    this.discard(id);
    this.rebase(saved, typed, editedFields(sent, typed));
    this.lastSave.set({ id, saved });
  }

  /** Ends a save that got no reply, and returns true, if this record is what that save would have left. */
  confirm(record: Stored): boolean {
    const { base, unconfirmed, sent } = this.value.get(record.id) ?? {};
    if (!sent || this.saves.value.get(record.id)?.pending) return false;
    const [before, now] = [this.draftOf(base), this.draftOf(record)];
    const isStored =
      editedFields(before, now).length > 0 && editedFields({ ...before, ...unconfirmed }, now).length === 0;
    if (isStored) this.finish(record.id, sent, record);
    return isStored;
  }

  /** Keeps these fields of a draft, as an edit of another record. */
  rebase(base: Stored, draft: Draft, fields: string[]): void {
    const edit = this.start(base);
    this.keep({ ...edit, draft: { ...edit.draft, ...pick(draft, fields) } });
  }

  discard(id: string): void {
    this.forgetNotice(id);
    this.set(new Map([...this.value].filter(([other]) => other !== id)));
    this.saves.set(new Map([...this.saves.value].filter(([other]) => other !== id)));
  }

  /** Says above the open view that a save stopped short, unless its form is there to say so. */
  showNotice(id: string): void {
    const edit = this.value.get(id);
    if (!edit || this.onScreen.has(id)) return;
    const doubt = edit.unconfirmed ? "It got no reply, so it may be stored. " : "";
    reportFailure(this.#noticeTitle(edit), `${doubt}Your changes are still in the form. Open it to go on.`);
  }

  forgetNotice(id: string): void {
    const edit = this.value.get(id);
    if (edit) forgetFailure(this.#noticeTitle(edit));
  }

  #noticeTitle({ base }: Edit<Stored, Draft>): string {
    return `The save of ${this.#describe(base)} did not finish`;
  }
}

export function useDrafts<Stored extends Saved, Draft extends object>(
  drafts: Drafts<Stored, Draft>,
): ReadonlyMap<string, Edit<Stored, Draft>> {
  drafts.open(useAccess().account.id);
  return useStore(drafts);
}
