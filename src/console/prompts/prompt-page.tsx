import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRoute } from "preact-iso/router";
import type { Prompt } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { RemovalDialog } from "../editor/breaks.tsx";
import { RecordStatus } from "../editor/record-status.tsx";
import { type Opened, useRecord } from "../editor/use-record.ts";
import { Badge } from "../ui/badge.tsx";
import { IconButton, LinkButton } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { drafts } from "./draft.ts";
import { PromptEditor } from "./prompt-editor.tsx";
import { Releases } from "./releases.tsx";
import { Versions } from "./versions.tsx";

const PARENT: [string, string] = ["Prompts", "/prompts"];

/** The page of the prompt that the address names, or of a new one. */
export function PromptPage(): VNode {
  const { client } = useAccess();
  const { params } = useRoute();
  const tab = ["versions", "releases"].find((name) => name === params.tab);
  const opened = useRecord(drafts, "/prompts", client.prompts, tab);
  const { isNew, record, deleted, onStored, remove } = opened;
  const prompt = deleted ? undefined : record;
  const isEditing = prompt ? !tab : isNew || record !== undefined;

  return (
    <Page
      title={record?.name ?? (isNew ? "New prompt" : "Prompt")}
      parent={PARENT}
      facts={
        prompt && (
          <Badge>
            <span class="mono">
              v{prompt.version}+{prompt.fingerprint}
            </span>
          </Badge>
        )
      }
      actions={prompt && <Actions key={prompt.id} prompt={prompt} remove={remove} />}
    >
      {prompt && (
        <Tabs
          label="Prompt"
          tabs={[
            ["Editor", `/prompts/${prompt.id}`, !tab],
            ["Versions", `/prompts/${prompt.id}/versions`, tab === "versions"],
            ["Releases", `/prompts/${prompt.id}/releases`, tab === "releases"],
          ]}
        />
      )}
      <RecordStatus opened={opened} noun="prompt" list={PARENT} />
      {isEditing && <PromptEditor prompt={record} deleted={deleted} onStored={onStored} />}
      {prompt && tab === "versions" && <Versions prompt={prompt} />}
      {prompt && tab === "releases" && <Releases prompt={prompt} />}
    </Page>
  );
}

function Actions({ prompt, remove }: { prompt: Prompt } & Pick<Opened<Prompt>, "remove">): VNode {
  const { client, can } = useAccess();
  const [deleting, setDeleting] = useState(false);
  const { id, name } = prompt;
  return (
    <>
      {can("write") && <IconButton label={`Delete ${name}`} icon="trash" onClick={() => setDeleting(true)} />}
      <LinkButton href={address("/usage", { promptId: id })} icon="chart">
        Usage
      </LinkButton>
      <LinkButton href={address("/playground", { prompt: id })} icon="play">
        Open in playground
      </LinkButton>
      {deleting && (
        <RemovalDialog
          verb="Delete"
          name={name}
          check={(signal) => client.prompts.checkDelete(id, { signal })}
          onConfirm={() => remove(prompt)}
          onClose={() => setDeleting(false)}
        >
          {() => <p>Its versions and labels go with it. This cannot be undone.</p>}
        </RemovalDialog>
      )}
    </>
  );
}
