import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { PDF_TYPE, WORD_TYPE } from "../../core/documents/formats.ts";
import { compact, count } from "../format.ts";
import { IconButton } from "../ui/button.tsx";
import { AreaField } from "../ui/field.tsx";
import { FileDrop } from "../ui/file-drop.tsx";
import { Icon } from "../ui/icon.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { type InputDocument, readFiles, withDocument } from "./read-files.ts";

/** A text area lays all of its text out on every change, so a long paste shows as a file does. */
const MAX_EDITABLE_LENGTH = 50_000;

interface Props {
  documents: InputDocument[];
  /** The names of those that the browser had no room to keep through a reload. */
  lost: string[] | undefined;
  /** It takes a function, since the list may change while a file is read. */
  onChange: (change: (documents: InputDocument[]) => InputDocument[]) => void;
}

/** The documents of a form, and the place to drop more. */
export function DocumentFields({ documents, lost = [], onChange }: Props): VNode {
  const missing = lost.filter((name) => !documents.some(({ id }) => id === name));
  const [error, setError] = useState<unknown>();
  const replace = (old: InputDocument, ...next: InputDocument[]): void =>
    onChange((all) => all.flatMap((document) => (document.id === old.id ? next : document)));
  function drop(files: File[]): void {
    setError(undefined);
    readFiles(files, (added) => onChange((all) => withDocument(all, added))).catch(setError);
  }

  return (
    <>
      {documents.map((document) => (
        <div key={document.id} class="document-chip">
          <div class="row tight">
            <Icon name="file" />
            <span class="grow clip">{document.id}</span>
            <span class="muted small">{sizeOf(document)}</span>
            <IconButton label={`Remove ${document.id}`} icon="close" onClick={() => replace(document)} />
          </div>
          {document.pasted && document.text !== undefined && document.text.length <= MAX_EDITABLE_LENGTH && (
            <AreaField
              bare
              label={document.id}
              rows={5}
              value={document.text}
              onValue={(text) => replace(document, { ...document, text })}
            />
          )}
        </div>
      ))}
      {missing.length > 0 && (
        <Notice tone="warn">
          Too large to keep through a reload: {missing.join(", ")}. Drop them again.
        </Notice>
      )}
      <FileDrop label="Drop a PDF, Word, image or text file" multiple onFiles={drop} />
      <ErrorNotice error={error} />
    </>
  );
}

function sizeOf({ text = "", data, mediaType }: InputDocument): string {
  if (data === undefined) return `${compact(text.length)} chars`;
  const kind = mediaType === PDF_TYPE ? "PDF" : mediaType === WORD_TYPE ? "Word" : "Image";
  return `${kind}, ${count(Math.ceil((data.length * 0.75) / 1000))} kB`;
}
