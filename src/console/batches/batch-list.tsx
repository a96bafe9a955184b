import type { VNode } from "preact";
import type { Batch } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { count } from "../format.ts";
import { useKeptPages } from "../hooks/use-kept-pages.ts";
import { useNames } from "../hooks/use-names.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, PagedTable, RowLink } from "../ui/table.tsx";
import { BatchStatus, costOf, ProgressBar, sizeOf } from "./progress.tsx";

export function BatchList(): VNode {
  const { client } = useAccess();
  const names = useNames();
  const pages = useKeptPages((cursor) => client.batches.list({ cursor }), []);
  const columns: Column<Batch>[] = [
    {
      title: "Batch",
      kind: "main",
      cell: ({ id, keyId, userId }) => (
        <>
          <RowLink href={`/batches/${id}`}>
            <span class="mono">{id}</span>
          </RowLink>
          <div class="muted small clip">{[names.of(keyId), userId].filter(Boolean).join(" · ")}</div>
        </>
      ),
    },
    { title: "Status", cell: (batch) => <BatchStatus {...batch} /> },
    { title: "Progress", minor: true, cell: (batch) => <ProgressBar {...batch} /> },
    {
      title: "Succeeded",
      kind: "end",
      minor: true,
      cell: (batch) => `${count(batch.counts.succeeded ?? 0)} of ${count(sizeOf(batch))}`,
    },
    { title: "Cost", kind: "end", cell: costOf },
    { title: "Created", kind: "end", minor: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
  ];
  const empty = (
    <Empty icon="layers" title="No batches">
      Work that can wait up to a day costs half. Send it with the SDK's <code>messages.batches.create</code>.
    </Empty>
  );
  return (
    <Page title="Batches" actions={<Button onClick={pages.restart}>Refresh</Button>}>
      <Card flush>
        <PagedTable pages={pages} columns={columns} empty={empty} />
      </Card>
      <p class="muted small">
        Each is shown as it was last seen, up to 15 minutes ago, and is kept for 29 days.
      </p>
    </Page>
  );
}
