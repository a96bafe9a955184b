import type { VNode } from "preact";
import type { AuditEntry } from "../../contract/audit.ts";
import { useAccess } from "../app/access.ts";
import { usePages } from "../hooks/use-pages.ts";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";

const COLUMNS: Column<AuditEntry>[] = [
  {
    title: "Change",
    kind: "main",
    cell: ({ action, summary }) => (
      <p class="change wrap">
        <span class="mono muted">{action}</span> {summary}
      </p>
    ),
  },
  {
    title: "By",
    minor: true,
    cell: ({ keyName, userId }) => (userId ? `${keyName}, for ${userId}` : keyName),
  },
  { title: "When", kind: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function AuditTable({ filter }: { filter: { subjectId?: string; action?: string } }): VNode {
  const { client } = useAccess();
  const pages = usePages(
    (cursor) => client.audit.list({ ...filter, cursor }),
    [filter.subjectId, filter.action],
  );
  return <PagedTable pages={pages} columns={COLUMNS} empty={<Empty icon="clock" title="No changes yet" />} />;
}
