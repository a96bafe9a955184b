import type { VNode } from "preact";
import type { Key } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { useNames } from "../hooks/use-names.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { useQuery } from "../hooks/use-query.ts";
import { runColumns } from "../runs/run-table.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { Table } from "../ui/table.tsx";

const POLL_MS = 2000;
const SHOWN = 5;

/** The newest calls of the key that was just made, or else of the whole account, as they arrive. */
export function FirstCall({ of: key }: { of: Key | undefined }): VNode {
  const { client } = useAccess();
  const names = useNames();
  const query = useQuery(
    (signal) => client.runs.list({ keyId: key?.id, from: key?.createdAt, limit: SHOWN }, { signal }),
    [],
  );
  usePoll(query, POLL_MS);
  const runs = query.data?.data ?? [];
  const answered = runs.find(({ messagesApi, status }) => messagesApi && status === "succeeded");
  return (
    <Card
      title="4. See it arrive"
      note={key ? `The newest calls of “${key.name}”` : "The account's newest calls"}
      flush
    >
      <ErrorNotice error={query.error} />
      <div role="status">
        {answered && (
          <Notice tone="good">
            Connected: “{names.of(answered.keyId)}” got an answer.{" "}
            <a href={`/runs/${answered.id}`}>Open the run</a>, or see its cost in <a href="/usage">Usage</a>.
          </Notice>
        )}
      </div>
      {query.data ? (
        <Table
          columns={runColumns(names).filter(({ minor }) => !minor)}
          rows={runs}
          empty={
            <Empty icon="clock" title="Waiting for the first call">
              It appears here by itself. A call with a wrong key, address or body leaves no row, so look at
              the app's own error.
            </Empty>
          }
        />
      ) : (
        !query.error && <Skeleton />
      )}
    </Card>
  );
}
