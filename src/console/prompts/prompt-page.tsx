import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLocation, useRoute } from "preact-iso/router";
import type { Prompt } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { RemovalDialog } from "../editor/breaks.tsx";
import { unlessGone } from "../editor/unless-gone.ts";
import { useRecord } from "../editor/use-record.ts";
import { Badge } from "../ui/badge.tsx";
import { IconButton, LinkButton } from "../ui/button.tsx";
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
  const { query, record, deleted, onStored } = useRecord(drafts, "/prompts", id, client.prompts.get);
  if (record && !deleted)
    return <OpenPrompt key={id} prompt={record} onStored={onStored} reload={query.reload} />;
  return (
    <Page title={record?.name ?? "Prompt"} parent={PARENT}>
      {record ? (
        <PromptEditor prompt={record} deleted onStored={onStored} />
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

interface Props {
  prompt: Prompt;
  onStored: (prompt: Prompt) => void;
  reload: () => void;
}

function OpenPrompt({ prompt, onStored, reload }: Props): VNode {
  const { client, can } = useAccess();
  const { route } = useLocation();
  const { params } = useRoute();
  const tab = ["versions", "releases"].find((name) => name === params.tab);
  const [deleting, setDeleting] = useState(false);
  const { id, name } = prompt;

  async function remove(): Promise<void> {
    await unlessGone(client.prompts.delete(id));
    drafts.discard(id);
    toast(`Deleted ${name}`);
    route("/prompts");
  }

  const actions = (
    <>
      {can("write") && <IconButton label={`Delete ${name}`} icon="trash" onClick={() => setDeleting(true)} />}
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
      {!tab && <PromptEditor prompt={prompt} onStored={onStored} />}
      {tab === "versions" && <Versions prompt={prompt} onMoved={reload} />}
      {tab === "releases" && <Releases prompt={prompt} onMoved={reload} />}
      {deleting && (
        <RemovalDialog
          verb="Delete"
          name={name}
          check={(signal) => client.prompts.checkDelete(id, { signal })}
          onConfirm={remove}
          onClose={() => setDeleting(false)}
        >
          {() => <p>Its versions and labels go with it. This cannot be undone.</p>}
        </RemovalDialog>
      )}
    </Page>
  );
}
