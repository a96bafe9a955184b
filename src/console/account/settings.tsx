import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { OwnAccount } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { count, words } from "../format.ts";
import { useAction } from "../hooks/use-action.ts";
import { useForm } from "../hooks/use-form.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Facts } from "../ui/facts.tsx";
import { Checkbox, TextField } from "../ui/field.tsx";
import { Form } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { SecretDialog } from "../ui/secret-dialog.tsx";
import { toast } from "../ui/toast.tsx";

export function Settings(): VNode {
  const { client } = useAccess();
  const query = useQuery((signal) => client.accounts.own({ signal }), []);
  return (
    <Page title="Settings">
      <Loaded query={query}>
        {(account) => (
          <div class="split">
            <AccountForm account={account} onSaved={query.reload} />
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

function AccountForm({ account, onSaved }: { account: OwnAccount; onSaved: () => void }): VNode {
  const { client, can, refresh } = useAccess();
  const disabled = !can("write");
  const [secret, setSecret] = useState<string>();
  const [form, change] = useForm({
    name: account.name,
    keepText: account.keepText,
    webhookUrl: account.webhookUrl ?? "",
  });

  const save = useAction(async () => {
    const url = form.webhookUrl.trim() || null;
    // Sending the address again would replace the signing secret.
    const saved = await client.accounts.updateOwn({
      ...form,
      webhookUrl: url === account.webhookUrl ? undefined : url,
    });
    setSecret(saved.webhookSecret);
    toast("Saved the settings");
    onSaved();
    await refresh();
  });

  return (
    <Card title="Account">
      <Form onSubmit={save.run}>
        <TextField
          label="Name"
          required
          disabled={disabled}
          value={form.name}
          onValue={(name) => change({ name })}
        />
        <TextField
          label="Webhook for alarms"
          inputMode="url"
          hint={
            disabled ? "Only a key with the write scope sees it." : "A new address gets a new signing secret."
          }
          disabled={disabled}
          value={form.webhookUrl}
          onValue={(webhookUrl) => change({ webhookUrl })}
        />
        <Checkbox disabled={disabled} checked={form.keepText} onChecked={(keepText) => change({ keepText })}>
          Keep each run's input and answer{" "}
          <span class="muted">Any key with the read scope can then see them.</span>
        </Checkbox>
        <ErrorNotice error={save.error} />
        <div class="row">
          <Button type="submit" tone="primary" disabled={disabled} busy={save.pending}>
            Save
          </Button>
        </div>
      </Form>
      {secret && (
        <SecretDialog
          title="The webhook's signing secret"
          secret={secret}
          onClose={() => setSecret(undefined)}
        />
      )}
    </Card>
  );
}
