import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRoute } from "preact-iso/router";
import type { Batch } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { download } from "../download.ts";
import { count, dateTime } from "../format.ts";
import { useAction } from "../hooks/use-action.ts";
import { useNames } from "../hooks/use-names.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Facts } from "../ui/facts.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { BatchStatus, costOf, ProgressBar, ProgressLegend, sizeOf } from "./progress.tsx";
import { BatchResults } from "./results.tsx";

const RUNNING_POLL_MS = 10_000;
/** Once a batch has ended, its runs reach the ledger within seconds. */
const RECORDING_POLL_MS = 1000;

export function BatchPage(): VNode {
  const { id = "" } = useRoute().params;
  return <BatchView key={id} id={id} />;
}

function BatchView({ id }: { id: string }): VNode {
  const { client, can } = useAccess();
  const [cancelling, setCancelling] = useState(false);
  const query = useQuery(async (signal) => {
    const seen = await client.batches.get(id, { signal });
    if (seen.status === "ended" || !can("messages")) return { batch: seen };
    // While the provider cannot be reached, the batch is still shown as it was last seen.
    const unreached = await client.batches.refresh(id, { signal }).then(
      () => undefined,
      (error: unknown) => error,
    );
    return { batch: await client.batches.get(id, { signal }), unreached };
  }, []);
  const { batch, unreached } = query.data ?? {};
  usePoll(
    query,
    !batch || batch.recorded ? null : batch.status === "ended" ? RECORDING_POLL_MS : RUNNING_POLL_MS,
  );
  const save = useAction(async () =>
    download(`${id}.jsonl`, await (await client.batches.results(id)).blob()),
  );

  async function cancel(): Promise<void> {
    try {
      await client.batches.cancel(id);
    } finally {
      query.reload();
    }
  }

  const actions = can("messages") && (
    <>
      {batch?.status === "in_progress" && (
        <Button icon="stop" onClick={() => setCancelling(true)}>
          Cancel batch
        </Button>
      )}
      {batch?.status === "ended" && (
        <Button icon="download" busy={save.pending} onClick={save.run}>
          Download results
        </Button>
      )}
    </>
  );
  return (
    <Page
      title={id}
      parent={["Batches", "/batches"]}
      facts={batch && <BatchStatus {...batch} />}
      actions={actions}
    >
      <ErrorNotice error={query.error ?? unreached} retry={query.reload} />
      <ErrorNotice error={save.error} />
      {batch ? <BatchDetail batch={batch} /> : !query.error && <Skeleton />}
      {cancelling && batch?.status === "in_progress" && (
        <Dialog
          title="Cancel this batch?"
          confirm="Stop the batch"
          danger
          onConfirm={cancel}
          onClose={() => setCancelling(false)}
        >
          <p>
            Requests that have not begun are dropped, and cost nothing. Those that have begun may finish, and
            are billed.
          </p>
        </Dialog>
      )}
    </Page>
  );
}

function BatchDetail({ batch }: { batch: Batch }): VNode {
  const names = useNames();
  return (
    <div class="split">
      <div class="stack">
        <Card title="Progress">
          <div class="stack tight">
            <ProgressBar {...batch} />
            <ProgressLegend {...batch} />
          </div>
          {!batch.recorded && (
            <p class="muted">
              {batch.status === "ended"
                ? "Its requests are being recorded as runs."
                : "The provider counts every request as processing until the whole batch has ended. Results and cost follow then."}
            </p>
          )}
        </Card>
        {batch.recorded && <BatchResults batch={batch} />}
      </div>
      <Card title="Details">
        <Facts
          facts={{
            Cost: costOf(batch),
            Requests: count(sizeOf(batch)),
            Created: dateTime(batch.createdAt),
            Ended: batch.endedAt && dateTime(batch.endedAt),
            Key: names.of(batch.keyId),
            Agent: names.of(batch.agentId),
            User: batch.userId,
          }}
        />
      </Card>
    </div>
  );
}
