import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLocation, useRoute } from "preact-iso/router";
import type { Agent } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { RemovalDialog } from "../editor/breaks.tsx";
import { unlessGone } from "../editor/unless-gone.ts";
import { useRecord } from "../editor/use-record.ts";
import { plural } from "../format.ts";
import { useAction } from "../hooks/use-action.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Button, IconButton, LinkButton } from "../ui/button.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { toast } from "../ui/toast.tsx";
import { AgentForm } from "./agent-form.tsx";
import { AgentHistory } from "./agent-history.tsx";
import { AgentBadges } from "./agent-list.tsx";
import { drafts } from "./draft.ts";

const PARENT: [string, string] = ["Agents", "/agents"];

export function NewAgent(): VNode {
  const { route } = useLocation();
  return (
    <Page title="New agent" parent={PARENT}>
      <AgentForm onStored={({ id }) => route(`/agents/${id}`, true)} />
    </Page>
  );
}

export function AgentPage(): VNode {
  const { id = "" } = useRoute().params;
  const { client } = useAccess();
  const { query, record, deleted, onStored } = useRecord(drafts, "/agents", id, client.agents.get);
  if (record && !deleted) return <OpenAgent key={record.id} agent={record} onStored={onStored} />;
  return (
    <Page title={record?.name ?? "Agent"} parent={PARENT}>
      {record ? (
        <AgentForm agent={record} deleted onStored={onStored} />
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function OpenAgent({ agent, onStored }: { agent: Agent; onStored: (agent: Agent) => void }): VNode {
  const { client, can } = useAccess();
  const { route } = useLocation();
  const [{ tab }] = useSearch();
  const [asking, setAsking] = useState<"Delete" | "Disable">();
  const { id, name } = agent;
  const enable = useAction(async () => onStored(await client.agents.enable(id)));
  const dialog = { name, onClose: () => setAsking(undefined) };

  async function remove(): Promise<void> {
    await unlessGone(client.agents.delete(id));
    drafts.discard(id);
    toast(`Deleted ${name}`);
    route("/agents");
  }

  async function checkDisable(signal: AbortSignal) {
    const { breaks } = await client.agents.checkDelete(id, { signal });
    return { breaks: breaks.filter(({ kind }) => kind === "agent_removed") };
  }

  const actions = (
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
    </>
  );

  return (
    <Page title={name} parent={PARENT} facts={<AgentBadges agent={agent} />} actions={actions}>
      <Tabs
        label="Agent sections"
        tabs={[
          ["Editor", `/agents/${id}`, tab !== "history"],
          ["History", `/agents/${id}?tab=history`, tab === "history"],
        ]}
      />
      <ErrorNotice error={enable.error} />
      {tab === "history" ? <AgentHistory agent={agent} /> : <AgentForm agent={agent} onStored={onStored} />}
      {asking === "Disable" && (
        <RemovalDialog
          verb={asking}
          check={checkDisable}
          onConfirm={async () => onStored(await client.agents.disable(id))}
          {...dialog}
        >
          {() => <p>It refuses every call until it is enabled again.</p>}
        </RemovalDialog>
      )}
      {asking === "Delete" && (
        <RemovalDialog
          verb={asking}
          check={(signal) => client.agents.checkDelete(id, { signal })}
          onConfirm={remove}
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
    </Page>
  );
}
