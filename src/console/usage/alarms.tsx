import type { VNode } from "preact";
import type { ListedAlarm } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { plural, UNKNOWN, words } from "../format.ts";
import { useKeptPages } from "../hooks/use-kept-pages.ts";
import { useFilteredQuery } from "../hooks/use-query.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, PagedTable, RowLink } from "../ui/table.tsx";

const SHOWN_ABOVE_USAGE = 3;

const TITLES: Record<ListedAlarm["kind"], string> = {
  attempts_high: "Attempts are high",
  errors_high: "Calls are failing",
  hit_rate_fell: "The hit rate fell",
  spend_limit_reached: "A key reached its limit",
  canary_rolled_back: "A canary was rolled back",
  grounding_fell: "Grounding fell",
};

function runsOf({ agentId, promptId, promptVersion }: ListedAlarm): string {
  return address("/runs", promptId ? { promptId, promptVersion } : { agentId });
}

const COLUMNS: Column<ListedAlarm>[] = [
  {
    title: "Alarm",
    kind: "main",
    cell: (alarm) => (
      <>
        <RowLink href={runsOf(alarm)}>{TITLES[alarm.kind]}</RowLink>
        <p class="muted wrap">{alarm.message}</p>
      </>
    ),
  },
  {
    title: "Status",
    cell: ({ status, resolution }) => (
      <Badge tone={status === "open" ? "warn" : "plain"}>{words(resolution ?? status)}</Badge>
    ),
  },
  { title: "Webhook", minor: true, cell: ({ deliveries }) => <Delivery delivery={deliveries.at(-1)} /> },
  { title: "Raised", kind: "end", minor: true, cell: ({ raisedAt }) => <Time at={raisedAt} /> },
];

function Delivery({ delivery }: { delivery: ListedAlarm["deliveries"][number] | undefined }): VNode {
  if (!delivery) return <span class="muted">{UNKNOWN}</span>;
  const { status, tries, error } = delivery;
  return (
    <>
      <Badge tone={status === "failed" ? "bad" : "plain"}>{words(status)}</Badge>
      {error && (
        <p class="muted small wrap">
          {error}, after {plural(tries, "attempt")}
        </p>
      )}
    </>
  );
}

export function Alarms(): VNode {
  const { client } = useAccess();
  const pages = useKeptPages((cursor) => client.alarms.list({ cursor }), []);
  const empty = (
    <Empty icon="bell" title="No alarms">
      One is raised when a release needs many attempts, or its hit rate or grounding falls.
    </Empty>
  );
  return (
    <Page title="Alarms">
      <Card flush>
        <PagedTable pages={pages} columns={COLUMNS} empty={empty} />
      </Card>
    </Page>
  );
}

export function OpenAlarms({ promptId, agentId }: { promptId?: string; agentId?: string }): VNode {
  const { client } = useAccess();
  const { data, error, loading, reload } = useFilteredQuery(
    (signal) =>
      client.alarms.list({ status: "open", promptId, agentId, limit: SHOWN_ABOVE_USAGE }, { signal }),
    [promptId, agentId],
  );
  return (
    <>
      <ErrorNotice error={error} retry={reload} retrying={loading} />
      {data?.data.map((alarm) => (
        <Notice key={alarm.id} tone="warn">
          {alarm.message} <a href={runsOf(alarm)}>See the runs</a>
        </Notice>
      ))}
      {data?.nextCursor && <a href="/alarms">More alarms are open</a>}
    </>
  );
}
