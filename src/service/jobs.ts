import { logError } from "../log.ts";
import { deliverWebhooks } from "../store/ledger/webhooks.ts";
import type { Job } from "../store/queue.ts";
import type { Bindings, Isolate } from "./isolate.ts";
import { sweepPart } from "./sweep.ts";

/** Does a job. If this returns false or throws, the queue delivers the job again later. */
export async function runJob(env: Bindings, job: Job, now: number, isolate: Isolate): Promise<boolean> {
  switch (job.type) {
    case "webhook":
      return deliverWebhooks(env.DB, [job]);
    case "judge": {
      const { judgeRun } = await import("./judge-run.ts");
      await judgeRun(env, job.runId, now, isolate);
      return true;
    }
    case "batch": {
      const { collectBatch } = await import("./batches/collect.ts");
      // A failure is not retried by the queue, since the sweep comes back to every batch that is open.
      await collectBatch(env, await isolate.deployment(env), job.id, now).catch((error) =>
        logError("batch_check_failed", error, { batchId: job.id }),
      );
      return true;
    }
    case "sweep":
      await sweepPart(env, job, now);
      return true;
  }
}
