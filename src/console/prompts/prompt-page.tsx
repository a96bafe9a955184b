import type { VNode } from "preact";
import { useLocation, useRoute } from "preact-iso/router";
import type { Prompt } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { toast } from "../ui/toast.tsx";
import { drafts } from "./draft.ts";
import { PromptEditor } from "./prompt-editor.tsx";
import { Releases } from "./releases.tsx";
import { Versions } from "./versions.tsx";

const PARENT: [string, string] = ["Prompts", "/prompts"];

export function PromptPage(): VNode {
  const { id = "" } = useRoute().params;
  const { client } = useAccess();
  const query = useQuery((signal) => client.prompts.get(id, { signal }), [id]);
  if (query.data?.id === id)
    return <OpenPrompt key={id} prompt={query.data} onSaved={query.replace} reload={query.reload} />;
  return (
    <Page title="Prompt" parent={PARENT}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

interface Props {
  prompt: Prompt;
  onSaved: (prompt: Prompt) => void;
  reload: () => void;
}

function OpenPrompt({ prompt, onSaved, reload }: Props): VNode {
  const { client, can } = useAccess();
  const { route } = useLocation();
  const { params } = useRoute();
  const tab = ["versions", "releases"].find((name) => name === params.tab);
  const { id, name } = prompt;

  async function remove(): Promise<void> {
    await client.prompts.delete(id);
    drafts.discard(id);
    toast(`Deleted ${name}`);
    route("/prompts");
  }

  const actions = (
    <>
      {can("write") && (
        <DeleteButton name={name} onConfirm={remove}>
          Its versions and labels go with it, and calls that name it will fail. This cannot be undone.
        </DeleteButton>
      )}
      <LinkButton href={address("/usage", { promptId: id })} icon="chart">
        Usage
      </LinkButton>
      <LinkButton href={address("/playground", { prompt: id })} icon="play">
        Open in playground
      </LinkButton>
    </>
  );
  const facts = (
    <Badge>
      <span class="mono">
        v{prompt.version}+{prompt.fingerprint}
      </span>
    </Badge>
  );

  return (
    <Page title={name} parent={PARENT} facts={facts} actions={actions}>
      <Tabs
        label="Prompt"
        tabs={[
          ["Editor", `/prompts/${id}`, !tab],
          ["Versions", `/prompts/${id}/versions`, tab === "versions"],
          ["Releases", `/prompts/${id}/releases`, tab === "releases"],
        ]}
      />
      {!tab && <PromptEditor prompt={prompt} onSaved={onSaved} reload={reload} />}
      {tab === "versions" && <Versions prompt={prompt} />}
      {tab === "releases" && <Releases prompt={prompt} />}
    </Page>
  );
}
