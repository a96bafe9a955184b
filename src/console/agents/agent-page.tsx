import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Agent } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { watchWrite } from "../app/writes.ts";
import { RemovalDialog } from "../editor/breaks.tsx";
import { RecordStatus } from "../editor/record-status.tsx";
import { type Opened, useRecord } from "../editor/use-record.ts";
import { plural } from "../format.ts";
import { useAction } from "../hooks/use-action.ts";
import { useIsMounted } from "../hooks/use-is-mounted.ts";
import { refresh } from "../hooks/use-refresh.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Button, IconButton, LinkButton } from "../ui/button.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { AgentForm } from "./agent-form.tsx";
import { AgentHistory } from "./agent-history.tsx";
import { AgentBadges } from "./agent-list.tsx";
import { drafts } from "./draft.ts";

const PARENT: [string, string] = ["Agents", "/agents"];

/** The page of the agent that the address names, or of a new one. */
export function AgentPage(): VNode {
  const { client } = useAccess();
  const [{ tab }] = useSearch();
  const opened = useRecord(drafts, "/agents", client.agents, tab);
  const { isNew, record, deleted, onStored } = opened;
  const agent = deleted ? undefined : record;
  const isHistory = agent !== undefined && tab === "history";

  return (
    <Page
      title={record?.name ?? (isNew ? "New agent" : "Agent")}
      parent={PARENT}
      facts={agent && <AgentBadges agent={agent} />}
      actions={agent && <Actions key={agent.id} agent={agent} {...opened} />}
    >
      {agent && (
        <Tabs
          label="Agent sections"
          tabs={[
            ["Editor", `/agents/${agent.id}`, !isHistory],
            ["History", `/agents/${agent.id}?tab=history`, isHistory],
          ]}
        />
      )}
      <RecordStatus opened={opened} noun="agent" list={PARENT} />
      {isHistory && <AgentHistory agent={agent} />}
      {!isHistory && (record || isNew) && <AgentForm agent={record} deleted={deleted} onStored={onStored} />}
    </Page>
  );
}

function Actions({ agent, onStored, remove }: { agent: Agent } & Opened<Agent>): VNode {
  const { client, can } = useAccess();
  const [asking, setAsking] = useState<"Delete" | "Disable">();
  const { id, name } = agent;
  const dialog = { name, onClose: () => setAsking(undefined) };
  const isMounted = useIsMounted();
  const enable = useAction(() =>
    watchWrite(`Enable ${name}`, isMounted, () => client.agents.enable(id).then(onStored).finally(refresh)),
  );

  async function disable(): Promise<void> {
    enable.clearError();
    await client.agents.disable(id).then(onStored).finally(refresh);
  }

  async function checkDisable(signal?: AbortSignal) {
    const { breaks } = await client.agents.checkDelete(id, { signal });
    return { breaks: breaks.filter(({ kind }) => kind === "agent_removed") };
  }

  return (
    <>
      {can("write") && !agent.isDefault && (
        <IconButton label={`Delete ${name}`} icon="trash" onClick={() => setAsking("Delete")} />
      )}
      {can("write") && agent.status === "active" && (
        <Button onClick={() => setAsking("Disable")}>Disable</Button>
      )}
      {can("write") && agent.status === "disabled" && (
        <Button busy={enable.pending} onClick={enable.run}>
          Enable
        </Button>
      )}
      <LinkButton href={address("/sessions", { agent: id })} icon="chat">
        Sessions
      </LinkButton>
      {agent.status === "disabled" && <ErrorNotice error={enable.error} ofWrite />}
      {asking === "Disable" && (
        <RemovalDialog verb={asking} check={checkDisable} onConfirm={disable} {...dialog}>
          {() => <p>It refuses every call until it is enabled again.</p>}
        </RemovalDialog>
      )}
      {asking === "Delete" && (
        <RemovalDialog
          verb={asking}
          check={(signal) => client.agents.checkDelete(id, { signal })}
          onConfirm={() => remove(agent)}
          {...dialog}
        >
          {({ prompts }) => (
            <p>
              Its sessions go with it
              {prompts.length > 0 && `, and the ${plural(prompts.length, "prompt")} linked to it: `}
              <strong>{prompts.map(({ name }) => name).join(", ")}</strong>. This cannot be undone.
            </p>
          )}
        </RemovalDialog>
      )}
    </>
  );
}
