import { z } from "zod";
import { AlarmKind as ReleaseAlarmKind, Resolution } from "../core/alarms.ts";
import { pageOf, pageQuery, Timestamp } from "./common.ts";
import { LEDGER_FILTERS } from "./runs.ts";

const AlarmKind = z.enum([...ReleaseAlarmKind.options, "spend_limit_reached", "canary_rolled_back"]);
const AlarmStatus = z.enum(["open", "resolved"]);

export const Alarm = z.object({
  id: z.string(),
  kind: AlarmKind,
  status: AlarmStatus,
  message: z.string(),
  keyId: z
    .string()
    .nullable()
    .describe("For `spend_limit_reached`, whose agent is that of the refused call."),
  agentId: z.string(),
  agentVersion: z.int(),
  promptId: z.string().nullable(),
  promptVersion: z.int().nullable(),
  promptRef: z.string().nullable(),
  value: z.number().describe("The figure when the alarm was raised."),
  baseline: z.number().describe("The limit that it passed, or the figure that it fell from."),
  samples: z.int().describe("The number of runs behind `value`."),
  raisedAt: Timestamp,
  resolvedAt: Timestamp.nullable(),
  resolution: Resolution.nullable(),
});
export type Alarm = z.infer<typeof Alarm>;

/** The body of a webhook. */
export const AlarmEvent = z.object({
  type: z.enum(["alarm.raised", "alarm.resolved"]),
  timestamp: Timestamp,
  data: Alarm,
});
export type AlarmEvent = z.infer<typeof AlarmEvent>;

export const ListedAlarm = Alarm.extend({
  deliveries: z
    .array(
      z.object({
        event: AlarmEvent.shape.type,
        status: z.enum(["pending", "delivered", "failed"]),
        tries: z.int(),
        error: z.string().nullable().describe("Of the last try."),
      }),
    )
    .describe("To the account's webhook. Empty when it has none."),
}).meta({ id: "Alarm" });
export type ListedAlarm = z.infer<typeof ListedAlarm>;

export const AlarmPage = pageOf(ListedAlarm);

export const AlarmQuery = z.strictObject({
  status: AlarmStatus.optional(),
  kind: AlarmKind.optional(),
  agentId: LEDGER_FILTERS.agentId,
  promptId: LEDGER_FILTERS.promptId,
  ...pageQuery(100),
});
export type AlarmQuery = z.infer<typeof AlarmQuery>;
