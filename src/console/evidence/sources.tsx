import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { GenerationRequest, PromptVersion, RunResult } from "../../client/index.ts";
import { count, plural } from "../format.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { SelectField } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { DocumentView } from "./document-view.tsx";

interface Source {
  id: string;
  /** Its name in the budget's report. */
  section: string;
  text: string;
}

/** What a quote may come from: the documents, and the untrusted variables. */
export function sourcesOf(
  { documents = [], variables = {} }: GenerationRequest,
  version: PromptVersion | undefined,
): Source[] {
  const untrusted = Object.entries(variables).filter(([name]) =>
    version?.definition.untrusted?.includes(name),
  );
  return [
    ...documents.map(({ id = "", text = "" }) => ({ id, section: `document:${id}`, text })),
    ...untrusted.flatMap(([id, text]) =>
      typeof text === "string" ? { id, section: `variable:${id}`, text } : [],
    ),
  ];
}

export function Sources({
  sources,
  result,
  linkTo,
}: {
  sources: Source[];
  result: RunResult;
  linkTo: (path: string) => string;
}): VNode {
  const [search, setSearch] = useSearch();
  const cited = result.grounding?.fields ?? [];
  const wanted = cited.find(({ path }) => path === search.field)?.documentId;
  const source = sources.find(({ id }) => id === wanted) ?? sources[Number(search.document)] ?? sources[0];
  const fields = useMemo(
    () => cited.filter(({ documentId }) => documentId === source?.id),
    [result, source?.id],
  );
  if (!source) {
    return (
      <Card title="Document" flush>
        <Empty icon="file" title="This run had no documents" />
      </Card>
    );
  }

  const cut = result.budget.sections.find(({ name, status }) => name === source.section && status !== "kept");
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
    <Card title={source.id} note={plural(source.text.length, "character")} actions={picker} flush>
      {cut && (
        <Notice tone="warn">
          The model saw the first {count(cut.tokens)} of about {count(cut.originalTokens)} tokens. The budget
          cut the rest.
        </Notice>
      )}
      <DocumentView
        key={source.section}
        text={source.text}
        fields={fields}
        selected={search.field}
        linkTo={linkTo}
      />
    </Card>
  );
}
