import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { OwnAccount } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { Drafts } from "../editor/drafts.ts";
import { SaveBar } from "../editor/save-bar.tsx";
import { useEditing } from "../editor/use-editing.ts";
import { count, words } from "../format.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useRefresh } from "../hooks/use-refresh.ts";
import { inputError } from "../input.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/facts.tsx";
import { Checkbox, TextField } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { toast } from "../ui/toast.tsx";
import { TheirSettings } from "./their-settings.tsx";
import { updateAccount } from "./update-account.ts";

const drafts = new Drafts(
  (account: OwnAccount | undefined) => ({
    name: account?.name ?? "",
    keepText: account?.keepText ?? false,
    webhookUrl: account?.webhookUrl ?? "",
  }),
  "settings",
  () => "the settings",
);

export function Settings(): VNode {
  const { client, setAccount } = useAccess();
  const query = useQuery((signal) => client.accounts.own({ signal }), []);
  useRefresh(query.reload);
  // The save may have begun on an earlier visit, and end before the form is drawn.
  useLayoutEffect(() =>
    drafts.lastSave.subscribe(() => drafts.lastSave.value && query.replace(drafts.lastSave.value.saved)),
  );
  useLayoutEffect(() => {
    if (query.data) setAccount(query.data);
  }, [query.data]);
  return (
    <Page title="Settings">
      <Loaded query={query} keepsData>
        {(account) => (
          <div class="split">
            <AccountForm account={account} onStored={query.replace} />
            <Card title="Deployment">
              <Facts
                facts={{
                  Account: <code>{account.id}</code>,
                  Provider: words(account.provider),
                  Scopes: account.key.scopes.join(", "),
                  Prompts: `up to ${count(account.limits.prompts)}`,
                  Variables: `up to ${count(account.limits.variables)} a prompt`,
                  API: (
                    <a href="/openapi.json" target="_blank" rel="noreferrer">
                      openapi.json
                    </a>
                  ),
                }}
              />
            </Card>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

interface FormProps {
  account: OwnAccount;
  onStored: (account: OwnAccount) => void;
}

function AccountForm({ account, onStored }: FormProps): VNode {
  const { client, can, setAccount } = useAccess();
  const disabled = !can("write");
  const lastRead = useRef(account);
  const editing = useEditing(
    drafts,
    account,
    async (draft, { edited }) => {
      // Sending the address again would replace the signing secret.
      const { webhookSecret: _, ...updated } = await updateAccount(client, async () =>
        edited({ ...draft, webhookUrl: draft.webhookUrl || null }),
      );
      toast("Saved the settings");
      const saved = { ...account, ...updated };
      setAccount(saved);
      return saved;
    },
    {
      read: async () => (lastRead.current = await client.accounts.own()),
      dryRun: async (_id, draft, edited) => ({
        ...lastRead.current,
        ...edited({ ...draft, name: draft.name.trim() }),
        breaks: [],
      }),
      onStored,
    },
  );
  const { draft, change } = editing;

  return (
    <div class="stack">
      <Card title="Account">
        <TextField label="Name" disabled={disabled} value={draft.name} onValue={(name) => change({ name })} />
        <TextField
          label="Webhook for alarms"
          inputMode="url"
          aside={account.webhookUrl && !disabled && <NewSecret />}
          hint={
            disabled ? "Only a key with the write scope sees it." : "A new address gets a new signing secret."
          }
          disabled={disabled}
          value={draft.webhookUrl}
          onValue={(url) => change({ webhookUrl: url.trim() })}
        />
        <Checkbox disabled={disabled} checked={draft.keepText} onChecked={(keepText) => change({ keepText })}>
          Keep each run's input and answer{" "}
          <span class="muted">Any key with the read scope can then see them.</span>
        </Checkbox>
      </Card>
      <SaveBar editing={editing} verb="Save" />
      {editing.question?.kind === "conflict" && (
        <TheirSettings conflict={editing.question} answer={editing.answer} />
      )}
    </div>
  );
}

/** For a secret that has leaked, or whose reply was lost on the way. */
function NewSecret(): VNode {
  const { client } = useAccess();
  const [asking, setAsking] = useState(false);
  async function replace(): Promise<void> {
    // Read afresh, so as not to undo someone else's change of address.
    const { webhookSecret } = await updateAccount(client, async () => ({
      webhookUrl: (await client.accounts.own()).webhookUrl,
    }));
    if (!webhookSecret) throw inputError("The webhook has been removed. Give it an address.");
  }
  return (
    <>
      <Button tone="quiet" icon="key" onClick={() => setAsking(true)}>
        New secret
      </Button>
      {asking && (
        <Dialog
          title="Replace the signing secret?"
          confirm="Replace"
          danger
          onConfirm={replace}
          onClose={() => setAsking(false)}
        >
          <p>Alarms are signed with the new one at once, so update your receiver.</p>
        </Dialog>
      )}
    </>
  );
}
