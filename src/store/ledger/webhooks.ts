import type { D1Database } from "@cloudflare/workers-types";
import type { AlarmEvent } from "../../contract/alarms.ts";
import { DAY_MS } from "../../core/lib/days.ts";
import { logError } from "../../log.ts";
import { enqueue, type Job, type Queues } from "../queue.ts";
import { type AlarmRow, toAlarm } from "./alarms.ts";

const TIMEOUT_MS = 5_000;
const MAX_TRIES = 6;
/** An invocation may have six requests waiting for headers. */
const DELIVERIES_PER_STEP = 6;
/** The queue retries a failure. The sweep takes a delivery up again only if the queue lost it, or refused it. */
const DUE_AGAIN_MS = { queued: DAY_MS, refused: 3_600_000 };

type WebhookJob = Extract<Job, { type: "webhook" }>;

interface Delivery extends AlarmRow {
  event: AlarmEvent["type"];
  webhook_url: string | null;
  webhook_secret: string | null;
}

/** The same on every try: the alarm as it was when the event happened. */
function eventOf(delivery: Delivery): AlarmEvent {
  const isRaised = delivery.event === "alarm.raised";
  const data = toAlarm(isRaised ? { ...delivery, resolved_at: null, resolution: null } : delivery);
  return { type: delivery.event, timestamp: data.resolvedAt ?? data.raisedAt, data };
}

/** Returns what went wrong, or null. */
async function send(delivery: Delivery): Promise<string | null> {
  if (!delivery.webhook_url || !delivery.webhook_secret) return "The account no longer has a webhook.";
  const { Webhook } = await import("standardwebhooks");
  const id = `${delivery.id}_${delivery.event.replace("alarm.", "")}`;
  const body = JSON.stringify(eventOf(delivery));
  const sentAt = new Date();
  try {
    const response = await fetch(delivery.webhook_url, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(sentAt.getTime() / 1000)),
        "webhook-signature": new Webhook(delivery.webhook_secret).sign(id, sentAt, body),
      },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.ok ? null : `The webhook answered ${response.status}. Only a 2xx status counts.`;
  } catch (error) {
    return error instanceof Error && error.name === "TimeoutError"
      ? `The webhook did not answer within ${TIMEOUT_MS / 1000} seconds.`
      : "The webhook could not be reached.";
  }
}

/** Sends those that are still pending, in two queries. True if none of them needs another try. */
export async function deliverWebhooks(
  db: D1Database,
  jobs: WebhookJob[],
  dueAgainAt?: number,
): Promise<boolean> {
  const { results: pending } = await db
    .prepare(
      `SELECT alarms.*, event, webhook_url, webhook_secret FROM json_each(?) AS job
       CROSS JOIN alarm_deliveries ON alarm_id = job.value ->> 'alarmId' AND event = job.value ->> 'event'
       CROSS JOIN alarms ON alarms.id = alarm_id CROSS JOIN accounts ON accounts.id = account_id
       WHERE due_at IS NOT NULL`,
    )
    .bind(JSON.stringify(jobs))
    .all<Delivery>();
  const outcomes = await Promise.all(
    pending.map(async (delivery) => ({
      id: delivery.id,
      event: delivery.event,
      error: await send(delivery),
    })),
  );
  const { results } = await db
    .prepare(
      `UPDATE alarm_deliveries SET tries = tries + 1, last_error = value ->> 'error',
         delivered_at = iif(value ->> 'error' IS NULL, unixepoch() * 1000, NULL),
         due_at = iif(value ->> 'error' IS NULL OR tries + 1 >= ${MAX_TRIES}, NULL, coalesce(?2, due_at))
       FROM json_each(?1) WHERE alarm_id = value ->> 'id' AND event = value ->> 'event' RETURNING due_at`,
    )
    .bind(JSON.stringify(outcomes), dueAgainAt ?? null)
    .all<{ due_at: number | null }>();
  return results.every((row) => row.due_at === null);
}

/** Queues the alarm events that are due, and itself sends any that the queue refuses. True if there may be more. */
export async function queueWebhooks(stores: Queues & { DB: D1Database }, now: number): Promise<boolean> {
  const { results: due } = await stores.DB.prepare(
    `UPDATE alarm_deliveries SET due_at = ?2
     WHERE rowid IN (SELECT rowid FROM alarm_deliveries WHERE due_at <= ?1 ORDER BY due_at LIMIT ?3)
     RETURNING 'webhook' AS type, alarm_id AS alarmId, event`,
  )
    .bind(now, now + DUE_AGAIN_MS.queued, DELIVERIES_PER_STEP)
    .all<WebhookJob>();
  const refused: WebhookJob[] = [];
  for (const job of due) {
    await enqueue(stores, job).catch((error) => {
      logError("queue_refused", error, { type: job.type });
      refused.push(job);
    });
  }
  if (refused.length > 0) await deliverWebhooks(stores.DB, refused, now + DUE_AGAIN_MS.refused);
  return due.length === DELIVERIES_PER_STEP;
}
