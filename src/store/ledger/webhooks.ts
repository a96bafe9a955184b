import type { D1Database } from "@cloudflare/workers-types";
import pMap from "p-map";
import type { AlarmEvent } from "../../contract/alarms.ts";
import { type AlarmRow, toAlarm } from "./alarms.ts";

const TIMEOUT_MS = 5_000;
/** The wait after each failed try. After the last of them there is one more try. */
const RETRY_MINUTES = [1, 5, 30, 120, 480];
/** An invocation may make 50 subrequests on the free plan, and have six waiting for headers on any plan. */
const DELIVERIES_PER_SWEEP = 18;
const CONNECTIONS = 6;

interface Delivery extends AlarmRow {
  event: AlarmEvent["type"];
  webhook_url: string | null;
  webhook_secret: string | null;
}

const DUE = "SELECT rowid FROM alarm_deliveries WHERE due_at <= ?1 ORDER BY due_at LIMIT ?2";

/** Takes the due deliveries and schedules their next try first, so a sweep that dies midway loses none. */
async function claim(db: D1Database, now: number): Promise<Delivery[]> {
  const [due] = await db.batch<Delivery>([
    db
      .prepare(
        `SELECT alarms.*, event, webhook_url, webhook_secret FROM alarm_deliveries
         CROSS JOIN alarms ON alarms.id = alarm_id CROSS JOIN accounts ON accounts.id = account_id
         WHERE alarm_deliveries.rowid IN (${DUE})`,
      )
      .bind(now, DELIVERIES_PER_SWEEP),
    db
      .prepare(
        `UPDATE alarm_deliveries SET tries = tries + 1, due_at = ?1 + 60000 * (?3 ->> tries)
         WHERE rowid IN (${DUE})`,
      )
      .bind(now, DELIVERIES_PER_SWEEP, JSON.stringify(RETRY_MINUTES)),
  ]);
  return due?.results ?? [];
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

/** Sends the alarm events that are due, at least once each, in two queries. */
export async function deliverWebhooks(db: D1Database, now: number): Promise<void> {
  const due = await claim(db, now);
  if (due.length === 0) return;
  const outcomes = await pMap(
    due,
    async (delivery) => ({ id: delivery.id, event: delivery.event, error: await send(delivery) }),
    { concurrency: CONNECTIONS },
  );
  await db
    .prepare(
      `UPDATE alarm_deliveries SET last_error = value ->> 'error',
         delivered_at = iif(value ->> 'error' IS NULL, ?2, NULL),
         due_at = iif(value ->> 'error' IS NULL, NULL, due_at)
       FROM json_each(?1) WHERE alarm_id = value ->> 'id' AND event = value ->> 'event'`,
    )
    .bind(JSON.stringify(outcomes), now)
    .run();
}
