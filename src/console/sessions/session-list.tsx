import type { VNode } from "preact";
import type { Session } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { count, UNKNOWN } from "../format.ts";
import { useAgents } from "../hooks/use-catalog.ts";
import { useKeptPages } from "../hooks/use-kept-pages.ts";
import { useLookup } from "../hooks/use-lookup.ts";
import { useSearch } from "../hooks/use-search.ts";
import { LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, PagedTable, RowLink } from "../ui/table.tsx";

const COLUMNS: Column<Session>[] = [
  {
    title: "Last message",
    kind: "main",
    cell: ({ id, agentId, lastMessagePreview }) => (
      <>
        <RowLink href={`/sessions/${agentId}/${id}`}>{lastMessagePreview || "No text"}</RowLink>
        <div class="mono muted">{id}</div>
      </>
    ),
  },
  { title: "User", minor: true, cell: ({ userId }) => userId || UNKNOWN },
  { title: "Messages", kind: "end", minor: true, cell: ({ messageCount }) => count(messageCount) },
  { title: "Updated", kind: "end", cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

export function SessionList(): VNode {
  const { client, can } = useAccess();
  const [{ agent: agentId = "default" }, setSearch] = useSearch();
  const lookup = useAgents();
  const agents = useLookup(lookup) ?? [];
  const pages = useKeptPages((cursor) => client.sessions.list({ agentId, cursor }), [agentId]);
  const shown = agents.find(({ id, isDefault }) => (agentId === "default" ? isDefault : id === agentId));
  const mayExist = agentId === "default" || (lookup.data ? shown !== undefined : !lookup.loading);
  // A new chat's draft goes by this part of its address, so the default agent must have only one.
  const start = can("run") && mayExist && (
    <LinkButton
      href={`/sessions/${shown?.isDefault ? "default" : encodeURIComponent(agentId)}`}
      tone="primary"
      icon="plus"
    >
      New chat
    </LinkButton>
  );
  const empty = (
    <Empty icon="chat" title="This agent has no sessions">
      A session keeps a chat's history, so that each turn sends only the new message.
    </Empty>
  );

  return (
    <Page title="Sessions" actions={start}>
      <div class="toolbar">
        <SelectField
          bare
          label="Agent"
          options={agents.map(({ id, name }): Option => [id, `Agent: ${name}`])}
          value={shown?.id ?? agentId}
          onValue={(agent) => setSearch({ agent })}
        />
      </div>
      <Card flush>
        <PagedTable pages={pages} columns={COLUMNS} empty={empty} />
      </Card>
    </Page>
  );
}
