import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useNames } from "../hooks/use-names.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { FilterChip } from "../ui/filter-chip.tsx";
import { Page } from "../ui/page.tsx";
import { PromptPicker } from "../ui/pickers.tsx";
import { PagedTable } from "../ui/table.tsx";
import { CAUSES } from "./cache-report.tsx";
import { FilterDialog } from "./filter-dialog.tsx";
import { DEPENDENTS, FILTERS, filtersOf, LABELS } from "./filters.ts";
import { STATUS_OPTIONS } from "./run-status.tsx";
import { GROUNDED, runColumns, scoreColumn } from "./run-table.tsx";
import { useRunPages } from "./use-run-pages.ts";

export function RunList(): VNode {
  const [search, setSearch] = useSearch();
  const [filtering, setFiltering] = useState(false);
  const names = useNames();
  const pages = useRunPages(filtersOf(search));
  const figures = [
    ...(search.score ? [scoreColumn(search.score)] : []),
    ...(search.minGrounding || search.maxGrounding ? [GROUNDED] : []),
  ];
  const picker = (name: string, label: string, options: Option[]): VNode => (
    <SelectField
      bare
      label={label}
      options={options}
      value={search[name] ?? ""}
      onValue={(value) => setSearch({ [name]: value })}
    />
  );
  const remove = (name: string): void =>
    setSearch(Object.fromEntries([name, ...(DEPENDENTS[name] ?? [])].map((each) => [each, null])));
  const empty = FILTERS.some((name) => search[name]) ? (
    <Empty icon="search" title="No run matches these filters" />
  ) : (
    <Empty icon="list" title="No runs yet" action={<LinkButton href="/connect">Connect an app</LinkButton>}>
      Each call leaves a row here, unless it is refused for its key, body or variables.
    </Empty>
  );

  return (
    <Page title="Runs" actions={<Button onClick={pages.restart}>Refresh</Button>}>
      <div class="toolbar">
        <PromptPicker
          bare
          none="All prompts"
          value={search.promptId ?? ""}
          onValue={(promptId) => setSearch({ promptId, promptVersion: null })}
        />
        {picker("keyId", "Key", [["", "Any key"], ...names.keys])}
        {picker("status", "Status", STATUS_OPTIONS)}
        {picker("cacheCause", "Cause of the cache miss", [
          ["", "Any cache outcome"],
          ...Object.entries(CAUSES),
        ])}
        <Button icon="sliders" onClick={() => setFiltering(true)}>
          More filters
        </Button>
        {Object.entries(LABELS).map(([name, label]) => {
          const value = search[name];
          if (!value) return null;
          const isLacking = name === "metadataKey" && !search.metadataValue;
          return (
            <FilterChip
              key={name}
              label={isLacking ? "Lacks the metadata" : label}
              value={name === "agentId" ? names.of(value) : value}
              onRemove={() => remove(name)}
            />
          );
        })}
      </div>
      <Card flush>
        <PagedTable pages={pages} columns={runColumns(names, figures)} empty={empty} />
      </Card>
      {filtering && <FilterDialog onClose={() => setFiltering(false)} />}
    </Page>
  );
}
