import { useLayoutEffect, useMemo } from "preact/hooks";
import { randomBase62 } from "../../core/lib/ids.ts";
import { refresh } from "../hooks/use-refresh.ts";
import { useStore } from "../store.ts";
import { type Drafts, type SaveState, useDrafts } from "./drafts.ts";
import { editedFields } from "./edits.ts";
import { type Edit, fieldsToSave, type Saved, type Shared, saveEdit, type Write } from "./save-edit.ts";

export interface Editing<Stored, Draft> {
  draft: Draft;
  unsaved: boolean;
  /** A save got no reply, so it may be stored. */
  unconfirmed: boolean;
  /** The fields that such a save, or one that is under way, may have changed. */
  inDoubt: string[];
  change: (fields: Partial<Draft>) => void;
  discard: () => void;
  save: SaveState<Stored> & { run: () => Promise<void> };
  question: SaveState<Stored>["question"];
  /** The record is gone, so a save creates it again. */
  deleted: boolean;
  /** Replies to the save's question. With `another`, the record that an earlier try created stays as it is. */
  answer: (goOn: boolean, options?: { another: boolean }) => void;
}

/** The form's view of a record that others edit and call too. */
interface SharedForm<Stored, Draft> extends Shared<Stored, Draft> {
  /** Called with someone else's newer record. */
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
  const state = useStore(drafts.saves).get(id) ?? {};
  const deleted = Boolean(state.deleted || shared?.deleted);
  // "Save anyway" must not create a record that was deleted after the question came.
  const question = deleted && !state.deleted ? undefined : state.question;

  useLayoutEffect(() => {
    drafts.onScreen.add(id);
    // The form itself says how far the save got.
    drafts.forgetNotice(id);
    return () => drafts.onScreen.delete(id);
  }, [id]);

  async function save(id: string, accepted: string[] = []): Promise<void> {
    const edit = drafts.value.get(id);
    if (!edit || drafts.saves.value.get(id)?.pending) return;
    const isRecreated = deleted && id === record?.id;
    drafts.setSave(id, { pending: true, fields: fieldsToSave(edit, drafts.draftOf), deleted: isRecreated });
    const outcome = await saveEdit(isRecreated ? { ...edit, base: undefined } : edit, accepted, {
      draftOf: drafts.draftOf,
      write,
      shared,
      note: (progress) => drafts.amend(id, progress),
    }).catch((error: unknown): { kind: "failed"; error: unknown } => ({ kind: "failed", error }));
    refresh();
    if (outcome.kind === "saved") return drafts.finish(id, edit.draft, outcome.saved);
    if (outcome.kind === "created" && outcome.isAsLeft) return saveOver(outcome.made);
    if (outcome.kind === "failed") drafts.setSave(id, { error: outcome.error, deleted: isRecreated });
    else if (outcome.kind === "deleted") drafts.setSave(id, { deleted: true });
    else drafts.setSave(id, { question: outcome, deleted: isRecreated });
    drafts.showNotice(id);
  }

  /** Goes on as an edit of the record that an earlier try created. */
  async function saveOver(made: Stored): Promise<void> {
    const { draft } = current();
    drafts.discard(id);
    drafts.rebase(made, draft, editedFields(drafts.draftOf(made), draft));
    drafts.lastSave.set({ id, saved: made });
    await save(made.id);
  }

  return {
    draft: current().draft,
    unsaved,
    unconfirmed: current().unconfirmed !== undefined && !state.pending,
    inDoubt: state.fields ?? Object.keys(current().unconfirmed ?? {}),
    deleted,
    question,
    save: { ...state, run: () => save(id) },
    change(fields) {
      drafts.keep({ ...current(), draft: { ...current().draft, ...fields } });
      if (state.error) drafts.setSave(id, { deleted });
    },
    answer(goOn, options) {
      // Closing the dialog cancels, also after another choice has begun a save.
      const question = drafts.saves.value.get(id)?.question;
      if (!question) return;
      drafts.setSave(id, { deleted });
      if (!goOn) return;
      if (question.kind === "created") {
        if (!options?.another) return void saveOver(question.made);
        drafts.amend(id, { idempotencyKey: randomBase62(), unconfirmed: undefined });
      }
      if (question.kind === "conflict") {
        drafts.rebase(question.theirs, current().draft, fieldsToSave(current(), drafts.draftOf));
        shared?.onStored(question.theirs);
      }
      save(id, question.kind === "breaks" ? question.breaks.map(({ message }) => message) : []);
    },
    discard() {
      drafts.discard(id);
      // Someone else may have saved meanwhile.
      refresh();
    },
  };
}
