import type { VNode } from "preact";
import type { Agent } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { DraftLinks } from "../editor/draft-links.tsx";
import { useKeptPages } from "../hooks/use-kept-pages.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Time } from "../ui/facts.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, PagedTable, RowLink } from "../ui/table.tsx";
import { drafts } from "./draft.ts";

export function AgentBadges({ agent }: { agent: Agent }): VNode {
  return (
    <div class="row tight">
      {agent.status === "active" ? <Badge tone="good">Active</Badge> : <Badge tone="warn">Disabled</Badge>}
      {agent.isDefault && <Badge>Default</Badge>}
    </div>
  );
}

const COLUMNS: Column<Agent>[] = [
  {
    title: "Name",
    kind: "main",
    cell: ({ id, name, instructions }) => (
      <>
        <RowLink href={`/agents/${id}`}>{name}</RowLink>
        <div class="muted clip">{instructions.slice(0, 200) || "No instructions"}</div>
      </>
    ),
  },
  { title: "Status", cell: (agent) => <AgentBadges agent={agent} /> },
  { title: "Model", minor: true, cell: ({ model }) => <span class="mono">{model}</span> },
  { title: "Version", minor: true, cell: ({ version }) => <span class="mono">v{version}</span> },
  { title: "Updated", kind: "end", minor: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

export function AgentList(): VNode {
  const { client, can } = useAccess();
  const pages = useKeptPages((cursor) => client.agents.list({ cursor }), []);
  const create = can("write") && (
    <LinkButton href="/agents/new" tone="primary" icon="plus">
      New agent
    </LinkButton>
  );
  return (
    <Page title="Agents" actions={create}>
      <DraftLinks drafts={drafts} path="/agents" />
      <Card flush>
        <PagedTable pages={pages} columns={COLUMNS} />
      </Card>
    </Page>
  );
}
