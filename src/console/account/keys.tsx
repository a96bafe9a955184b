import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Key } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { money } from "../format.ts";
import { useForm } from "../hooks/use-form.ts";
import { everyItem, usePages } from "../hooks/use-pages.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { type Option, SelectField, TextField } from "../ui/field.tsx";
import { Page } from "../ui/page.tsx";
import { showSecret } from "../ui/secret-dialog.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { KeyDialog } from "./key-dialog.tsx";

const COLUMNS: Column<Key>[] = [
  {
    title: "Name",
    kind: "main",
    cell: ({ name, hint }) => (
      <>
        <strong>{name}</strong>
        <div class="mono muted">…{hint}</div>
      </>
    ),
  },
  {
    title: "Scopes",
    minor: true,
    cell: ({ scopes }) => (
      <div class="row tight">
        {scopes.map((scope) => (
          <Badge key={scope}>{scope}</Badge>
        ))}
      </div>
    ),
  },
  {
    title: "This month",
    kind: "end",
    cell: ({ spentThisMonthUsd, monthlyLimitUsd }) => (
      <>
        {money(spentThisMonthUsd)}
        {monthlyLimitUsd !== null && <div class="muted small">of {money(monthlyLimitUsd)}</div>}
      </>
    ),
  },
  { title: "Created", kind: "end", minor: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function Keys(): VNode {
  const { client, account } = useAccess();
  const [{ account: accountId = account.id }, setSearch] = useSearch();
  const [editing, setEditing] = useState<{ key?: Key }>();
  const [addingAccount, setAddingAccount] = useState(false);
  const accounts = useQuery(() => everyItem(client.accounts.list()), [accountId, addingAccount]).data ?? [
    account,
  ];
  const pages = usePages((cursor) => client.keys.list({ accountId, cursor }), [accountId]);

  const manage = (key: Key): VNode =>
    key.revokedAt ? (
      <Badge tone="bad">Revoked</Badge>
    ) : (
      <>
        <IconButton label={`Edit ${key.name}`} icon="sliders" onClick={() => setEditing({ key })} />
        <DeleteButton
          key={key.id}
          verb="Revoke"
          name={key.name}
          onConfirm={() => client.keys.revoke(key.id).finally(pages.reload)}
        >
          Calls with this key will fail within seconds. This cannot be undone.
        </DeleteButton>
      </>
    );
  const empty = (
    <Empty icon="key" title="This account has no keys">
      Give each app a key of its own, with only the scopes that it needs.
    </Empty>
  );
  const create = (
    <Button tone="primary" icon="plus" onClick={() => setEditing({})}>
      New key
    </Button>
  );

  return (
    <Page title="Keys" actions={create}>
      <div class="toolbar">
        <SelectField
          bare
          label="Account"
          options={accounts.map(({ id, name }): Option => [id, `Account: ${name}`])}
          value={accountId}
          onValue={(account) => setSearch({ account })}
        />
        <Button tone="quiet" icon="plus" onClick={() => setAddingAccount(true)}>
          New account
        </Button>
      </div>
      <Card flush>
        <PagedTable
          pages={pages}
          columns={[...COLUMNS, { title: "Manage", kind: "end", cell: manage }]}
          empty={empty}
        />
      </Card>
      <p class="muted small">
        The month is the calendar month in UTC. As in Usage, spend includes an estimate for interrupted and
        lost runs.
      </p>
      {editing && (
        <KeyDialog
          accountId={accountId}
          existing={editing.key}
          onCreated={({ key }) => {
            showSecret("Your new key", key);
            pages.reload();
          }}
          onClose={() => {
            setEditing(undefined);
            // Also after Cancel, since a try whose reply was lost may have made a key.
            pages.reload();
          }}
        />
      )}
      {addingAccount && (
        <AccountDialog onMade={(account) => setSearch({ account })} onClose={() => setAddingAccount(false)} />
      )}
    </Page>
  );
}

function AccountDialog({ onMade, onClose }: { onMade: (id: string) => void; onClose: () => void }): VNode {
  const { client } = useAccess();
  const [form, change] = useForm({ name: "" });
  const [idempotencyKey] = useState(() => crypto.randomUUID());
  return (
    <Dialog
      title="New account"
      confirm="Create account"
      onConfirm={async () => onMade((await client.accounts.create(form, { idempotencyKey })).id)}
      onClose={onClose}
    >
      <TextField
        label="Name"
        hint="An account has its own prompts, agents, sessions and usage."
        required
        value={form.name}
        onValue={(name) => change({ name })}
      />
    </Dialog>
  );
}
