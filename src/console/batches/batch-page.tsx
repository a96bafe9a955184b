import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useRoute } from "preact-iso/router";
import type { Batch } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { reportFailure } from "../app/writes.ts";
import { download } from "../download.ts";
import { count, dateTime } from "../format.ts";
import { useAction } from "../hooks/use-action.ts";
import { useIsMounted } from "../hooks/use-is-mounted.ts";
import { useNames } from "../hooks/use-names.ts";
import { usePoll } from "../hooks/use-poll.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useRefresh } from "../hooks/use-refresh.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { isUnanswered } from "../ui/describe-error.ts";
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
  const [cancelling, setCancelling] = useState<"asking" | "refused">();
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
  useRefresh(query.reload);
  const isMounted = useIsMounted();
  const save = useAction(async () => {
    try {
      download(`${id}.jsonl`, await (await client.batches.results(id)).blob());
    } catch (thrown) {
      // A body that breaks off throws the browser's own error.
      const isCutOff = thrown instanceof TypeError || isUnanswered(thrown);
      const error = isCutOff ? new Error("The download did not finish. Start it again.") : thrown;
      if (!isMounted()) reportFailure(`The results of ${id}`, error);
      throw error;
    }
  });

  async function cancel(shown: Batch): Promise<void> {
    try {
      const { processing_status: status } = await client.batches.cancel(id);
      query.replace({ batch: { ...shown, status } });
    } catch (error) {
      if (!isUnanswered(error)) setCancelling("refused");
      throw error;
    } finally {
      query.reload();
    }
  }

  const actions = can("messages") && (
    <>
      {batch?.status === "in_progress" && (
        <Button icon="stop" onClick={() => setCancelling("asking")}>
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
      <ErrorNotice error={query.error ?? unreached} retry={query.reload} retrying={query.loading} />
      <ErrorNotice error={save.error} />
      {batch ? <BatchDetail batch={batch} /> : !query.error && <Skeleton />}
      {/* A refusal stays in sight, or a batch that ran to its end would pass for cancelled. */}
      {cancelling && batch && (batch.status === "in_progress" || cancelling === "refused") && (
        <Dialog
          title="Cancel this batch?"
          confirm="Stop the batch"
          danger
          onConfirm={() => cancel(batch)}
          onClose={() => setCancelling(undefined)}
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
