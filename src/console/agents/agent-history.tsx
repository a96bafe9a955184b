import type { VNode } from "preact";
import type { Agent } from "../../client/index.ts";
import { AuditTable } from "../account/audit-table.tsx";
import { useAccess } from "../app/access.ts";
import { PartsDiff } from "../editor/parts-diff.tsx";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Card } from "../ui/card.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { partsOf } from "./draft.ts";

export function AgentHistory({ agent: { id, version: newest } }: { agent: Agent }): VNode {
  const { agents } = useAccess().client;
  const [search, setSearch] = useSearch();
  const to = Number(search.to) || newest;
  const from = Number(search.from) || to - 1;
  const query = useQuery(
    (signal) =>
      Promise.all([
        from ? agents.getVersion(id, from, { signal }) : undefined,
        agents.getVersion(id, to, { signal }),
      ]),
    [id, from, to],
  );
  const versions = Array.from({ length: newest }, (_, index) => newest - index);
  const others = versions
    .filter((other) => other !== to)
    .map((other): Option => [`${other}`, `Against v${other}`]);

  return (
    <>
      <div class="toolbar">
        <SelectField
          bare
          label="Version"
          options={versions.map((version) => [`${version}`, `v${version}`])}
          value={String(to)}
          onValue={(to) => setSearch({ to, from: undefined })}
        />
        {others.length > 0 && (
          <SelectField
            bare
            label="Compare with"
            options={from ? others : [["0", "First version"], ...others]}
            value={String(from)}
            onValue={(from) => setSearch({ from })}
          />
        )}
      </div>
      <Loaded query={query}>
        {([older, newer]) => (
          <PartsDiff
            key={`${older?.version} ${newer.version}`}
            before={older && partsOf(older)}
            after={partsOf(newer)}
            note={older && `v${older.version} → v${newer.version}`}
          />
        )}
      </Loaded>
      <Card title="Changes" flush>
        <AuditTable filter={{ subjectId: id }} />
      </Card>
    </>
  );
}
