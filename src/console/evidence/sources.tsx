import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { RunResult } from "../../client/index.ts";
import type { DocumentText } from "../../core/documents/document.ts";
import { toSend } from "../documents/read-files.ts";
import { plural } from "../format.ts";
import { useSearch } from "../hooks/use-search.ts";
import { variablesFor } from "../playground/inputs.ts";
import type { Trial } from "../playground/trials.ts";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { SelectField } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { DocumentView, type Mark } from "./document-view.tsx";

interface Source extends DocumentText {
  /** Its name in the budget's report. */
  section: string;
}

/** What a quote may come from: the documents, and the untrusted variables. */
export function sourcesOf(
  { setup: { version }, inputs }: Trial,
  { documents: files = [] }: RunResult,
): Source[] {
  const untrusted = Object.entries(version ? variablesFor(version, inputs) : {}).filter(([name]) =>
    version?.definition.untrusted?.includes(name),
  );
  return [
    ...toSend(inputs.documents).map(({ id = "", text = "" }) => ({
      section: `document:${id}`,
      ...(files.find((file) => file.id === id) ?? { id, text }),
    })),
    ...untrusted.flatMap(([id, text]) =>
      typeof text === "string" ? { id, section: `variable:${id}`, text } : [],
    ),
  ];
}

/** Whether a reload has left a document with only its name, or a file without the text that was read from it. */
export function hasLostSources({ inputs }: Trial, { documents: files = [] }: RunResult): boolean {
  return inputs.documents.some(({ id, text }) => text === undefined && !files.some((file) => file.id === id));
}

/** An object's quotes go by their field's path, and a text's by their number. */
function marksOf({ grounding, citations = [] }: RunResult): Mark[] {
  return grounding?.fields ?? citations.map((citation, index) => ({ ...citation, path: String(index + 1) }));
}

interface Props {
  sources: Source[];
  result: RunResult;
  linkTo: (path: string) => string;
}

export function Sources({ sources, result, linkTo }: Props): VNode {
  const [search, setSearch] = useSearch();
  const wanted = marksOf(result).find(({ path }) => path === search.field)?.documentId;
  const source = sources.find(({ id }) => id === wanted) ?? sources[Number(search.document)] ?? sources[0];
  const marks = useMemo(
    () => marksOf(result).filter(({ documentId }) => documentId === source?.id),
    [result, source?.id],
  );
  if (!source) {
    return (
      <Card title="Document" flush>
        <Empty icon="file" title="This run had no documents" />
      </Card>
    );
  }

  const { id, section, text, pages, scannedPages = [] } = source;
  const cut = result.budget.sections.find(({ name, status }) => name === section && status !== "kept");
  const picker = sources.length > 1 && (
    <SelectField
      bare
      label="Shown document"
      options={sources.map(({ id }, index) => [String(index), id])}
      value={String(sources.indexOf(source))}
      onValue={(document) => setSearch({ document, field: null })}
    />
  );
  return (
    <Card
      title={id}
      note={pages ? plural(pages, "page") : plural(text.length, "character")}
      actions={picker}
      flush
    >
      {scannedPages.length > 0 && (
        <Notice tone="warn">
          A quote cannot be checked on a scanned page, which has no text: {scannedPages.join(", ")}.
        </Notice>
      )}
      {text.trim() ? (
        <DocumentView
          key={section}
          text={text}
          marks={marks}
          seenLength={cut ? (cut.keptLength ?? 0) : text.length}
          selected={search.field}
          linkTo={linkTo}
        />
      ) : (
        <Empty icon="file" title="This document has no text to check a quote against" />
      )}
    </Card>
  );
}
