import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { useIsMounted } from "../hooks/use-is-mounted.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useRefresh } from "../hooks/use-refresh.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { TextField } from "../ui/field.tsx";
import { Form } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { toast } from "../ui/toast.tsx";
import { Totals } from "../usage/totals.tsx";
import { EraseDialog } from "./erase-dialog.tsx";

export function Users(): VNode {
  const [{ userId = "" }, setSearch] = useSearch();
  return (
    <Page title="Users">
      <Search key={`search ${userId}`} userId={userId} onSearch={(userId) => setSearch({ userId })} />
      {userId ? (
        <User key={userId} userId={userId} />
      ) : (
        <Card flush>
          <Empty
            icon="user"
            title="Look up one of your app's users"
            action={<a href="/usage?by=user">See who used the most</a>}
          >
            Give the id that your app sends as <code>X-BA-User-Id</code>, to see what they used or to erase
            them.
          </Empty>
        </Card>
      )}
    </Page>
  );
}

function Search({ userId, onSearch }: { userId: string; onSearch: (userId: string) => void }): VNode {
  const [typed, setTyped] = useState(userId);
  return (
    <Form onSubmit={() => onSearch(typed)}>
      <div class="toolbar">
        <TextField bare label="User id" placeholder="User id" value={typed} onValue={setTyped} />
        <Button type="submit" icon="search">
          Look up
        </Button>
      </div>
    </Form>
  );
}

function User({ userId }: { userId: string }): VNode {
  const { client, can } = useAccess();
  const [erasing, setErasing] = useState(false);
  const [erased, setErased] = useState<string>();
  const usage = useQuery((signal) => client.usage.get({ userId }, { signal }), []);
  const isMounted = useIsMounted();
  useRefresh(usage.reload);

  async function erase(): Promise<void> {
    // Also after a lost reply, which may have come from an erasure that took place.
    const { finished } = await client.users.delete(userId).finally(usage.reload);
    const outcome = finished
      ? `${userId} is erased.`
      : `${userId} has very many records. The erasure has begun, and finishes by itself.`;
    if (isMounted()) setErased(outcome);
    else toast(outcome);
  }

  return (
    <>
      {erased && <Notice tone="good">{erased}</Notice>}
      <Card title={userId} note="in the last 30 days">
        <Loaded query={usage} keepsData>
          {({ totals, from, to }) => (
            <div class="stack">
              {totals.requestCount === 0 ? (
                <p class="muted">
                  No runs under exactly this id. They may still have older runs, sessions, agents or prompts.
                </p>
              ) : (
                <Totals totals={totals} scope={{ userId, from, to }} />
              )}
            </div>
          )}
        </Loaded>
        <div class="row">
          <LinkButton icon="list" href={address("/runs", { userId })}>
            Their runs
          </LinkButton>
          <LinkButton icon="chart" href={address("/usage", { userId })}>
            Their usage
          </LinkButton>
          <span class="grow" />
          {can("write") && (
            <Button icon="trash" onClick={() => setErasing(true)}>
              Erase user
            </Button>
          )}
        </div>
      </Card>
      {erasing && <EraseDialog userId={userId} onConfirm={erase} onClose={() => setErasing(false)} />}
    </>
  );
}
