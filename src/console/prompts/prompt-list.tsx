import { Fragment, type VNode } from "preact";
import type { Prompt } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { DraftLinks } from "../editor/draft-links.tsx";
import { usePrompts } from "../hooks/use-catalog.ts";
import { useKeptScroll } from "../hooks/use-kept-scroll.ts";
import { useRefresh } from "../hooks/use-refresh.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { TextField } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, RowLink, Table } from "../ui/table.tsx";
import { drafts } from "./draft.ts";
import { LabelBadge } from "./label-badge.tsx";

const COLUMNS: Column<Prompt>[] = [
  {
    title: "Name",
    kind: "main",
    cell: ({ id, name, description, tags = [], system, template }) => (
      <>
        <RowLink href={`/prompts/${id}`}>{name}</RowLink>
        {tags.map((tag) => (
          <Fragment key={tag}>
            {" "}
            <Badge>{tag}</Badge>
          </Fragment>
        ))}
        <div class="muted clip">{(description ?? system ?? template)?.slice(0, 200)}</div>
      </>
    ),
  },
  {
    title: "Labels",
    cell: ({ labels }) => (
      <div class="row">
        {labels.map(({ name, version, canary }) => (
          <LabelBadge
            key={name}
            name={name}
            detail={canary ? `v${version}, ${canary.percent}% on v${canary.version}` : `v${version}`}
          />
        ))}
      </div>
    ),
  },
  { title: "Output", minor: true, cell: ({ output }) => <Badge>{output?.type ?? "text"}</Badge> },
  { title: "Newest", minor: true, cell: ({ version }) => <span class="mono">v{version}</span> },
  { title: "Updated", kind: "end", minor: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

function matches(
  { name, description, tags = [], system, template, labels }: Prompt,
  search: string,
): boolean {
  const text = [name, description, ...tags, system, template, ...labels.map((label) => label.name)]
    .join("\n")
    .toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function PromptList(): VNode {
  const { can } = useAccess();
  const prompts = usePrompts();
  useRefresh(prompts.reload);
  useKeptScroll(prompts.data !== undefined);
  const [{ q = "" }, setSearch] = useSearch();
  const create = can("write") && (
    <LinkButton href="/prompts/new" tone="primary" icon="plus">
      New prompt
    </LinkButton>
  );
  const empty = q ? (
    <Empty icon="search" title="No prompt matches">
      Search looks in names, descriptions, tags, labels and the newest version's text.
    </Empty>
  ) : (
    <Empty icon="prompt" title="No prompts yet">
      Write one here, or store a folder of prompt files with <code>preamble push</code>.
    </Empty>
  );

  return (
    <Page title="Prompts" actions={create}>
      <DraftLinks drafts={drafts} path="/prompts" />
      <div class="toolbar">
        <TextField
          bare
          inputMode="search"
          label="Search prompts"
          placeholder="Search names and text"
          value={q}
          onValue={(q) => setSearch({ q })}
        />
      </div>
      <Card flush>
        <Loaded query={prompts} keepsData>
          {(all) => (
            <Table columns={COLUMNS} rows={all.filter((prompt) => matches(prompt, q))} empty={empty} />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
