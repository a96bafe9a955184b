import type { VNode } from "preact";
import type { Run } from "../../client/index.ts";
import type { RunFilters } from "../../contract/runs.ts";
import { useAccess } from "../app/access.ts";
import { compact, duration, money, UNKNOWN, words } from "../format.ts";
import { usePages } from "../hooks/use-pages.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Ref, Time } from "../ui/facts.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Page } from "../ui/page.tsx";
import { PromptPicker } from "../ui/pickers.tsx";
import { type Column, PagedTable, RowLink } from "../ui/table.tsx";
import { CAUSES } from "./cache-report.tsx";
import { RunStatus, STATUS_TONES } from "./run-status.tsx";

/** Filters that other views link with. They show as chips, and have no picker. */
const LINKED = {
  promptVersion: "Version",
  agentId: "Agent",
  model: "Model",
  userId: "User",
  sessionId: "Session",
  from: "From",
  to: "To",
};
const FILTERS = ["promptId", "status", "cacheCause", ...Object.keys(LINKED)];

const COLUMNS: Column<Run>[] = [
  {
    title: "Prompt",
    kind: "main",
    cell: ({ id, promptRef, sessionId }) => (
      <RowLink href={`/runs/${id}`}>
        {promptRef ? <Ref to={promptRef} /> : sessionId ? "Chat turn" : "Message"}
      </RowLink>
    ),
  },
  { title: "Status", cell: ({ status }) => <RunStatus status={status} /> },
  {
    title: "Cache",
    minor: true,
    cell: ({ cache }) =>
      cache?.cause ? <span class="muted">{CAUSES[cache.cause]}</span> : cache ? "Hit" : UNKNOWN,
  },
  {
    title: "Attempts",
    kind: "end",
    minor: true,
    cell: ({ attempts }) => (attempts > 1 ? <Badge tone="warn">{attempts}</Badge> : attempts),
  },
  {
    title: "Tokens",
    kind: "end",
    minor: true,
    cell: ({ usage }) => compact(Object.values(usage).reduce((sum, tokens) => sum + tokens)),
  },
  { title: "Cost", kind: "end", minor: true, cell: ({ costUsd }) => money(costUsd) },
  { title: "Took", kind: "end", minor: true, cell: ({ durationMs }) => duration(durationMs) },
  { title: "When", kind: "end", cell: ({ startedAt }) => <Time at={startedAt} /> },
];

export function RunList(): VNode {
  const { client } = useAccess();
  const [search, setSearch] = useSearch();
  // They come from the address, and the API checks them.
  const filters: RunFilters = Object.fromEntries(FILTERS.map((name) => [name, search[name]]));
  const pages = usePages((cursor) => client.runs.list({ ...filters, cursor }), [JSON.stringify(filters)]);
  const statuses = Object.keys(STATUS_TONES).map((status): Option => [status, words(status)]);
  const empty = FILTERS.some((name) => search[name]) ? (
    <Empty icon="search" title="No run matches these filters" />
  ) : (
    <Empty icon="list" title="No runs yet">
      Every call leaves a row here, failed and cancelled ones too.
    </Empty>
  );

  return (
    <Page title="Runs" actions={<Button onClick={pages.reload}>Refresh</Button>}>
      <div class="toolbar">
        <PromptPicker
          bare
          none="All prompts"
          value={search.promptId ?? ""}
          onValue={(promptId) => setSearch({ promptId, promptVersion: null })}
        />
        <SelectField
          bare
          label="Status"
          options={[["", "Any status"], ...statuses]}
          value={search.status ?? ""}
          onValue={(status) => setSearch({ status })}
        />
        <SelectField
          bare
          label="Cause of the cache miss"
          options={[["", "Any cache outcome"], ...Object.entries(CAUSES)]}
          value={search.cacheCause ?? ""}
          onValue={(cacheCause) => setSearch({ cacheCause })}
        />
        {Object.entries(LINKED)
          .filter(([name]) => search[name])
          .map(([name, label]) => (
            <Button
              key={name}
              icon="close"
              title="Remove this filter"
              onClick={() => setSearch({ [name]: null })}
            >
              <span class="muted">{label}</span> {search[name]}
            </Button>
          ))}
      </div>
      <Card flush>
        <PagedTable pages={pages} columns={COLUMNS} empty={empty} />
      </Card>
    </Page>
  );
}
