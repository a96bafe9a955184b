import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { PreambleError } from "../../client/index.ts";
import { type Action, useAction } from "../hooks/use-action.ts";
import { type Drafts, useDrafts } from "./drafts.ts";
import { editedFields } from "./edits.ts";
import {
  type Edit,
  fieldsToSave,
  type Question,
  type Saved,
  type Shared,
  saveEdit,
  type Write,
} from "./save-edit.ts";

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

function mayBeStored(error: unknown): boolean {
  return error instanceof PreambleError && (error.code === "network_error" || error.status >= 500);
}
