// What was sent is kept through a reload beside its form. A second copy of each document would halve the room.

import type { InputDocument } from "./read-files.ts";

/** Only a name, if the form has the document or if there was no room for it. */
type KeptDocument = InputDocument & { isInForm?: true };

export function toKeptDocuments(
  sent: InputDocument[],
  inForm: InputDocument[],
  withDocuments: boolean,
): KeptDocument[] {
  return sent.map((document) => {
    const { id } = document;
    if (holdsDocument(inForm, document)) return { id, isInForm: true };
    return withDocuments ? document : { id };
  });
}

export function fromKeptDocuments(kept: KeptDocument[], inForm: InputDocument[]): InputDocument[] {
  return kept.map(
    ({ isInForm, ...document }) => (isInForm && inForm.find(({ id }) => id === document.id)) || document,
  );
}

/** By content, since a reload makes copies. */
export function holdsDocument(documents: InputDocument[], wanted: InputDocument): boolean {
  const named = documents.find(({ id }) => id === wanted.id);
  return named === wanted || JSON.stringify(named) === JSON.stringify(wanted);
}
