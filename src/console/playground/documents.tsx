import type { VNode } from "preact";
import { messageOf } from "../../core/errors.ts";
import { compact } from "../format.ts";
import { useAction } from "../hooks/use-action.ts";
import { inputError, readText } from "../input.ts";
import { useStore } from "../store.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { AreaField } from "../ui/field.tsx";
import { FileDrop } from "../ui/file-drop.tsx";
import { Icon } from "../ui/icon.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { changeInputs, type InputDocument, inputs } from "./inputs.ts";

/** A text area lays all of its text out on every change, so a long paste shows as a file does. */
const MAX_EDITABLE_LENGTH = 50_000;
/** A document's id has at most 200 characters. */
const MAX_NAME_LENGTH = 190;

function add(wanted: string, text: string, pasted: boolean): void {
  const { documents } = inputs.value;
  const base = wanted.slice(0, MAX_NAME_LENGTH).toWellFormed();
  let name = base;
  for (let copy = 2; documents.some((other) => other.name === name); copy++) name = `${base} ${copy}`;
  changeInputs({ documents: [...documents, { name, text, pasted }] });
}

/** One file that cannot be read does not stop the others. */
async function addFiles(files: File[]): Promise<void> {
  const faults: string[] = [];
  for (const file of files) {
    try {
      const text = await readText(file);
      if (text) add(file.name, text, false);
      else faults.push(`${file.name} is empty.`);
    } catch (error) {
      faults.push(messageOf(error));
    }
  }
  if (faults.length > 0) throw inputError(faults.join(" "));
}

export function Documents(): VNode {
  const { documents } = useStore(inputs);
  const drop = useAction(addFiles);
  const replace = (old: InputDocument, ...next: InputDocument[]): void =>
    changeInputs({ documents: documents.flatMap((document) => (document === old ? next : document)) });

  return (
    <div class="stack tight">
      <div class="row">
        <h2 class="label grow">Documents</h2>
        <Button tone="quiet" icon="plus" onClick={() => add("Pasted text", "", true)}>
          Paste text
        </Button>
      </div>
      {documents.map((document) => (
        <div key={document.name} class="document-chip">
          <div class="row tight">
            <Icon name="file" />
            <span class="grow clip">{document.name}</span>
            <span class="muted small">{compact(document.text.length)} chars</span>
            <IconButton label={`Remove ${document.name}`} icon="close" onClick={() => replace(document)} />
          </div>
          {document.pasted && document.text.length <= MAX_EDITABLE_LENGTH && (
            <AreaField
              bare
              label={document.name}
              rows={5}
              value={document.text}
              onValue={(text) => replace(document, { ...document, text })}
            />
          )}
        </div>
      ))}
      <FileDrop label="Drop text files, or choose" multiple onFiles={drop.run} />
      <ErrorNotice error={drop.error} />
    </div>
  );
}
