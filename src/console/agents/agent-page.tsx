import type { VNode } from "preact";
import { useLocation, useRoute } from "preact-iso/router";
import type { Agent } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { useAction } from "../hooks/use-action.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { toast } from "../ui/toast.tsx";
import { AgentForm, drafts } from "./agent-form.tsx";
import { AgentBadges } from "./agent-list.tsx";

const PARENT: [string, string] = ["Agents", "/agents"];

export function NewAgent(): VNode {
  const { route } = useLocation();
  return (
    <Page title="New agent" parent={PARENT}>
      <AgentForm onSaved={({ id }) => route(`/agents/${id}`, true)} />
    </Page>
  );
}

export function AgentPage(): VNode {
  const { id = "" } = useRoute().params;
  const { client, can } = useAccess();
  const { route } = useLocation();
  const query = useQuery((signal) => client.agents.get(id, { signal }), [id]);
  const agent = query.data;
  const toggle = useAction(async ({ status }: Agent) => {
    query.replace(await (status === "active" ? client.agents.disable(id) : client.agents.enable(id)));
  });

  async function remove(): Promise<void> {
    await client.agents.delete(id);
    drafts.discard(id);
    toast(`Deleted ${agent?.name}`);
    route("/agents");
  }

  const actions = agent && (
    <>
      {can("write") && !agent.isDefault && (
        <DeleteButton name={agent.name} onConfirm={remove}>
          Its sessions, and the prompts that are linked to it, go with it. This cannot be undone.
        </DeleteButton>
      )}
      {can("write") && (
        <Button busy={toggle.pending} onClick={() => toggle.run(agent)}>
          {agent.status === "active" ? "Disable" : "Enable"}
        </Button>
      )}
      <LinkButton href={address("/sessions", { agent: agent.id })} icon="chat">
        Sessions
      </LinkButton>
    </>
  );

  return (
    <Page
      title={agent?.name ?? "Agent"}
      parent={PARENT}
      facts={agent && <AgentBadges agent={agent} />}
      actions={actions}
    >
      <ErrorNotice error={toggle.error} />
      <Loaded query={query}>
        {(agent) => <AgentForm key={agent.id} agent={agent} onSaved={query.replace} reload={query.reload} />}
      </Loaded>
    </Page>
  );
}
