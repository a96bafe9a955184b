import { z } from "zod";
import { AlarmKind, Resolution } from "../core/alarms.ts";

const AlarmStatus = z.enum(["open", "resolved"]);

export const Alarm = z.object({
  id: z.string(),
  kind: AlarmKind,
  status: AlarmStatus,
  message: z.string(),
  agentId: z.string(),
  agentVersion: z.int(),
  promptId: z.string().nullable(),
  promptVersion: z.int().nullable(),
  promptRef: z.string().nullable(),
  value: z.number().describe("The figure when the alarm was raised."),
  baseline: z.number().describe("The limit that it passed, or the figure that it fell from."),
  samples: z.int().describe("The number of runs behind `value`."),
  raisedAt: z.iso.datetime(),
  resolvedAt: z.iso.datetime().nullable(),
  resolution: Resolution.nullable(),
});
export type Alarm = z.infer<typeof Alarm>;

/** The body of a webhook. */
export const AlarmEvent = z.object({
  type: z.enum(["alarm.raised", "alarm.resolved"]),
  timestamp: z.iso.datetime(),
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
});
export type ListedAlarm = z.infer<typeof ListedAlarm>;

export const AlarmFilters = z.object({
  status: AlarmStatus.optional(),
  kind: AlarmKind.optional(),
  agentId: z.string().min(1).optional(),
  promptId: z.string().min(1).optional().describe("An id or a name."),
});
export type AlarmFilters = z.infer<typeof AlarmFilters>;
