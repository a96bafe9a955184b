import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Key } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { money } from "../format.ts";
import { useKeptPages } from "../hooks/use-kept-pages.ts";
import { useLookup } from "../hooks/use-lookup.ts";
import { everyItem } from "../hooks/use-pages.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Page } from "../ui/page.tsx";
import { showSecret } from "../ui/secret-dialog.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { AccountDialog, openAccountDialog } from "./account-dialog.tsx";
import { KeyDialog } from "./key-dialog.tsx";
import { formOf, keyForms, newKeyForm } from "./key-form.ts";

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
  const [revoking, setRevoking] = useState<Key>();
  const accountList = useQuery(() => everyItem(client.accounts.list()), []);
  const accounts = useLookup(accountList) ?? [account];
  const pages = useKeptPages((cursor) => client.keys.list({ accountId, cursor }), [accountId]);
  // The list tells of a revocation whose reply was lost.
  const isRevoked = pages.data?.some(({ id, revokedAt }) => id === revoking?.id && revokedAt);
  useLayoutEffect(() => {
    if (isRevoked) setRevoking(undefined);
  }, [isRevoked]);

  const manage = (key: Key): VNode =>
    key.revokedAt ? (
      <Badge tone="bad">Revoked</Badge>
    ) : (
      <>
        <IconButton
          label={`Edit ${key.name}`}
          icon="sliders"
          onClick={() => keyForms.put(accountId, formOf(key))}
        />
        <IconButton label={`Revoke ${key.name}`} icon="trash" onClick={() => setRevoking(key)} />
      </>
    );
  const empty = (
    <Empty icon="key" title="This account has no keys">
      Give each app a key of its own, with only the scopes that it needs.
    </Empty>
  );
  const create = (
    <Button tone="primary" icon="plus" onClick={() => keyForms.put(accountId, newKeyForm())}>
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
        <Button tone="quiet" icon="plus" onClick={openAccountDialog}>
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
      <AccountDialog onMade={(account) => setSearch({ account })} onClose={accountList.reload} />
      <KeyDialog
        accountId={accountId}
        formId={accountId}
        onCreated={({ key }) => showSecret("Your new key", key)}
        // Also after Cancel, since a try whose reply was lost may have made a key.
        onClose={pages.reload}
      />
      {revoking && (
        <Dialog
          title={`Revoke ${revoking.name}?`}
          confirm="Revoke"
          danger
          onConfirm={() => client.keys.revoke(revoking.id).finally(pages.reload)}
          onClose={() => setRevoking(undefined)}
        >
          <p>Calls with this key will fail within seconds. This cannot be undone.</p>
        </Dialog>
      )}
    </Page>
  );
}
