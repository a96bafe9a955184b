import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { PreambleError } from "../../client/index.ts";
import { randomBase62 } from "../../core/lib/ids.ts";
import { useAccess } from "../app/access.ts";
import { type Action, useAction } from "../hooks/use-action.ts";
import { Store, useStore } from "../store.ts";
import { TabStore } from "../tab-store.ts";
import { editedFields, pick } from "./edits.ts";
import {
  type Edit,
  fieldsToSave,
  type Question,
  type Saved,
  type Shared,
  saveEdit,
  type Write,
} from "./save-edit.ts";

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

  constructor(draftOf: (record: Stored | undefined) => Draft, name = "settings") {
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

function mayBeStored(error: unknown): boolean {
  return error instanceof PreambleError && (error.code === "network_error" || error.status >= 500);
}

export function useDrafts<Stored extends Saved, Draft extends object>(
  drafts: Drafts<Stored, Draft>,
): ReadonlyMap<string, Edit<Stored, Draft>> {
  drafts.open(useAccess().account.id);
  return useStore(drafts);
}

export interface Editing<Stored, Draft> {
  draft: Draft;
  unsaved: boolean;
  change: (fields: Partial<Draft>) => void;
  discard: () => void;
  save: Action<[]>;
  /** The record is gone, so a save creates it again. */
  deleted: boolean;
  /** What must be answered before the save goes on. */
  question: Question<Stored> | undefined;
  answer: (goOn: boolean) => void;
}

/** The form's view of a record that others edit and call too. */
interface SharedForm<Stored, Draft> extends Shared<Stored, Draft> {
  /** Called with a newer record while the form is open. After a creation it has another id. */
  onStored: (record: Stored) => void;
  deleted?: boolean;
}

export function useEditing<Stored extends Saved, Draft extends object>(
  drafts: Drafts<Stored, Draft>,
  record: Stored | undefined,
  write: Write<Stored, Draft>,
  shared?: SharedForm<Stored, Draft>,
): Editing<Stored, Draft> {
  const id = record?.id ?? "";
  const untouched = useMemo(() => drafts.start(record), [record]);
  const current = (): Edit<Stored, Draft> => drafts.value.get(id) ?? untouched;
  const unsaved = useDrafts(drafts).has(id);
  const [question, setQuestion] = useState<Question<Stored>>();
  const [foundDeleted, setFoundDeleted] = useState(false);
  const deleted = foundDeleted || Boolean(shared?.deleted);

  useLayoutEffect(() =>
    drafts.lastSave.subscribe(() => {
      const last = drafts.lastSave.value;
      if (last?.id === id) shared?.onStored(last.saved);
    }),
  );

  /** Notes what is sent, since it may be stored although no reply comes. */
  const notingWrite: Write<Stored, Draft> = async (draft, save) => {
    const { unconfirmed } = current();
    drafts.keep({ ...current(), unconfirmed: { ...unconfirmed, ...save.edited(draft) } });
    return write(draft, save).catch((error: unknown) => {
      if (!mayBeStored(error)) drafts.keep({ ...current(), unconfirmed });
      throw error;
    });
  };

  const save = useAction(async (accepted: string[] = []) => {
    if (drafts.saving.has(id)) return;
    const edit = current();
    drafts.saving.add(id);
    const outcome = await saveEdit(deleted ? { ...edit, base: undefined } : edit, accepted, {
      draftOf: drafts.draftOf,
      write: notingWrite,
      shared,
    }).finally(() => drafts.saving.delete(id));
    if (outcome.kind === "deleted") return setFoundDeleted(true);
    if (outcome.kind !== "saved") return setQuestion(outcome);
    // What was typed during the save is the start of the next edit.
    const typed = drafts.value.get(id)?.draft ?? edit.draft;
    drafts.discard(id);
    drafts.rebase(outcome.saved, typed, editedFields(edit.draft, typed));
    drafts.lastSave.set({ id, saved: outcome.saved });
  });

  return {
    draft: current().draft,
    unsaved,
    deleted,
    question,
    save,
    change(fields) {
      drafts.keep({ ...current(), draft: { ...current().draft, ...fields } });
      if (save.error) save.clearError();
    },
    answer(goOn) {
      setQuestion(undefined);
      if (!goOn || !question) return;
      if (question.kind === "conflict") {
        drafts.rebase(
          question.theirs,
          current().draft,
          fieldsToSave({ ...current(), base: question.base }, drafts.draftOf),
        );
        shared?.onStored(question.theirs);
      }
      if (drafts.value.has(id))
        save.run(question.kind === "breaks" ? question.breaks.map(({ message }) => message) : []);
    },
    discard() {
      drafts.discard(id);
      save.clearError();
      // Someone else may have saved meanwhile. If this fails, the next save finds that out.
      if (record && !deleted) shared?.read(id).then(shared.onStored, () => {});
    },
  };
}
