import { type Break, PreambleError } from "../../client/index.ts";
import { randomBase62 } from "../../core/lib/ids.ts";
import { hasNoOutcome } from "../ui/describe-error.ts";
import { editedFields, pick } from "./edits.ts";
import { unlessGone } from "./unless-gone.ts";

export interface Saved {
  id: string;
  name: string;
  etag?: string;
  createdAt: string;
  updatedAt?: string;
}

export interface Edit<Stored, Draft> {
  /** The record as it was when the typing began, so that a save cannot undo someone else's. */
  base: Stored | undefined;
  draft: Draft;
  idempotencyKey: string;
  /** The fields of a save that got no reply, as the server would have stored them. */
  unconfirmed?: Partial<Draft>;
  /** The form as it was at that save. */
  sent?: Draft;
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
  /** Of the fields that a draft does not start from, those where the save would replace someone else's value. */
  overwrites?: (edit: Edit<Stored, Draft>, latest: Stored, planned: Stored) => string[];
}

/** `contested` names the fields that both sides edited. */
export type Conflict<Stored> = { kind: "conflict"; base: Stored; theirs: Stored; contested: string[] };
/** An earlier try created `made`. `isAsLeft` is true if the form still has its name, and no one has edited it. */
export type Created<Stored> = { kind: "created"; made: Stored; isAsLeft: boolean };
export type Question<Stored> = Conflict<Stored> | Created<Stored> | { kind: "breaks"; breaks: Break[] };
type Outcome<Stored> = Question<Stored> | { kind: "deleted" } | { kind: "saved"; saved: Stored };

interface Form<Stored, Draft> {
  draftOf: (record: Stored | undefined) => Draft;
  write: Write<Stored, Draft>;
  shared: Shared<Stored, Draft> | undefined;
  /** Keeps with the draft what the next try must know if this one gets no reply. */
  note: (progress: Partial<Edit<Stored, Draft>>) => void;
}

/** Saves, unless there is something to ask first. `accepted` has the message of each break that was agreed to. */
export async function saveEdit<Stored extends Saved, Draft extends object>(
  edit: Edit<Stored, Draft>,
  accepted: string[],
  form: Form<Stored, Draft>,
): Promise<Outcome<Stored>> {
  const { base, draft, idempotencyKey, unconfirmed, sent } = edit;
  const { draftOf, write, shared, note } = form;
  const mine = fieldsToSave(edit, draftOf);
  const edited: Edited = (body) => pick(body, mine);

  let latest = base;
  let expected = draft;
  if (base && shared) {
    latest = await unlessGone(shared.read(base.id));
    if (!latest) return { kind: "deleted" };
    const planned = await shared.dryRun(base.id, draft, edited);
    expected = draftOf(planned);
    // A field that already has my value is no conflict. It may be my own save, whose reply was lost.
    const differing = editedFields(draftOf(latest), expected);
    const notSent = editedFields(unconfirmed ?? {}, draftOf(latest));
    const theirs = editedFields(draftOf(base), draftOf(latest)).filter((field) => notSent.includes(field));
    const contested = theirs.filter((field) => mine.includes(field) && differing.includes(field));
    contested.push(...(shared.overwrites?.(edit, latest, planned) ?? []));
    if (contested.length > 0 || theirs.some((field) => !mine.includes(field)))
      return { kind: "conflict", base, theirs: latest, contested };
    const { breaks } = planned;
    if (breaks.some(({ message }) => !accepted.includes(message))) return { kind: "breaks", breaks };
    note({ base: latest });
  }

  note({ idempotencyKey, unconfirmed: edited(expected), sent: draft });
  try {
    const saved = await write(draft, { id: latest?.id, ifMatch: latest?.etag, idempotencyKey, edited });
    return { kind: "saved", saved };
  } catch (error) {
    if (!hasNoOutcome(error)) note({ unconfirmed, sent });
    if (!shared || !(error instanceof PreambleError)) throw error;
    if (error.code === "precondition_failed") return saveEdit(edit, accepted, form);
    if (error.code !== "message_id_conflict") throw error;
    // An earlier try created the record, its reply was lost, and the draft or the record has changed since.
    const made = await unlessGone(shared.read(String(error.details?.id)));
    if (!made) return saveEdit({ ...edit, idempotencyKey: randomBase62() }, accepted, form);
    const isRenamed = "name" in draft && String(draft.name).trim() !== made.name;
    // A duplicated tab has the same draft, and so the same key, without having sent it.
    const isAsLeft = sent !== undefined && !isRenamed && made.updatedAt === made.createdAt;
    return { kind: "created", made, isAsLeft };
  }
}
