import { type Break, PreambleError } from "../../client/index.ts";
import { editedFields, pick } from "./edits.ts";
import { unlessGone } from "./unless-gone.ts";

export interface Saved {
  id: string;
  etag?: string;
}

export interface Edit<Stored, Draft> {
  /** The record as it was when the typing began, so that a save cannot undo someone else's. */
  base: Stored | undefined;
  draft: Draft;
  idempotencyKey: string;
  /** The fields of earlier saves that got no reply, and so may be stored. */
  unconfirmed?: Partial<Draft>;
}

/** A field that was typed back to its base still counts if an earlier save may have changed it. */
export function fieldsToSave<Stored, Draft extends object>(
  { base, draft, unconfirmed = {} }: Edit<Stored, Draft>,
  draftOf: (record: Stored | undefined) => Draft,
): string[] {
  return [...editedFields(draftOf(base), draft), ...Object.keys(unconfirmed)];
}

/** Keeps the fields of a request that were edited, so that an update leaves the others as they are stored. */
export type Edited = <Body extends object>(body: Body) => Partial<Body>;

export interface Save {
  /** Of the record to update. Undefined to create one. */
  id: string | undefined;
  ifMatch: string | undefined;
  idempotencyKey: string;
  edited: Edited;
}

export type Write<Stored, Draft> = (draft: Draft, save: Save) => Promise<Stored>;

export interface Shared<Stored, Draft> {
  read: (id: string) => Promise<Stored>;
  /** The record as the save would leave it. */
  dryRun: (id: string, draft: Draft, edited: Edited) => Promise<Stored & { breaks: Break[] }>;
}

/** `contested` names the fields that both sides edited. */
export type Conflict<Stored> = { kind: "conflict"; base: Stored; theirs: Stored; contested: string[] };
export type Question<Stored> = Conflict<Stored> | { kind: "breaks"; breaks: Break[] };
type Outcome<Stored> = Question<Stored> | { kind: "deleted" } | { kind: "saved"; saved: Stored };

interface Form<Stored, Draft> {
  draftOf: (record: Stored | undefined) => Draft;
  write: Write<Stored, Draft>;
  shared: Shared<Stored, Draft> | undefined;
}

/** Saves, unless there is something to ask first. `accepted` has the message of each break that was agreed to. */
export async function saveEdit<Stored extends Saved, Draft extends object>(
  edit: Edit<Stored, Draft>,
  accepted: string[],
  form: Form<Stored, Draft>,
): Promise<Outcome<Stored>> {
  const { base, draft, idempotencyKey, unconfirmed } = edit;
  const { draftOf, write, shared } = form;
  const mine = fieldsToSave(edit, draftOf);
  const edited: Edited = (body) => pick(body, mine);

  let latest = base;
  if (base && shared) {
    latest = await unlessGone(shared.read(base.id));
    if (!latest) return { kind: "deleted" };
    const planned = await shared.dryRun(base.id, draft, edited);
    // A field that already has my value is no conflict. It may be my own save, whose reply was lost.
    const differing = editedFields(draftOf(latest), draftOf(planned));
    const notSent = editedFields(unconfirmed ?? {}, draftOf(latest));
    const theirs = editedFields(draftOf(base), draftOf(latest)).filter((field) => notSent.includes(field));
    const contested = theirs.filter((field) => mine.includes(field) && differing.includes(field));
    if (contested.length > 0 || theirs.some((field) => !mine.includes(field)))
      return { kind: "conflict", base, theirs: latest, contested };
    const { breaks } = planned;
    if (breaks.some(({ message }) => !accepted.includes(message))) return { kind: "breaks", breaks };
  }

  try {
    const saved = await write(draft, { id: latest?.id, ifMatch: latest?.etag, idempotencyKey, edited });
    return { kind: "saved", saved };
  } catch (error) {
    if (!shared || !(error instanceof PreambleError)) throw error;
    if (error.code === "precondition_failed") return saveEdit(edit, accepted, form);
    if (error.code !== "message_id_conflict") throw error;
    // An earlier try created the record, its reply was lost, and the draft has changed since.
    const made = String(error.details?.id);
    return saveEdit(
      { draft, base: await unlessGone(shared.read(made)), idempotencyKey: made },
      accepted,
      form,
    );
  }
}
