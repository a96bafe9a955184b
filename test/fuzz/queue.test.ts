import { beforeAll, expect, vi } from "vitest";
import { ask, prose, startRoute } from "../api/messages/rig.ts";
import { mutateValue, toJson } from "./mutate.ts";
import { fuzz } from "./parser.ts";

const JOBS = [
  { type: "webhook", alarmId: "alarm_0000000000000000", event: "alarm.raised" },
  { type: "judge", runId: "turn_0000000000000000" },
  { type: "batch", id: "msgbatch_0" },
  { type: "sweep", part: "pruneReuse", until: 0, replays: 1 },
];
const body = ask({ system: prose("Rules") });
let route;
let sample;

/** Makes a call, and takes its message out of the ledger's queue. */
async function messageOfACall() {
  route.queues.paused = true;
  const response = await route.post(body);
  expect(response.status, await response.text()).toBe(200);
  await route.idle();
  route.queues.paused = false;
  return { response, message: route.queues.waiting.pop() };
}

beforeAll(async () => {
  route = startRoute();
  sample = JSON.parse((await messageOfACall()).message.json);
  expect(sample).toMatchObject({ type: "run", lesson: { attempts: [{}] } });
});

fuzz(
  "a malformed queue message holds up no other, and spoils no later call",
  150,
  (roll) => {
    const row = () => toJson(mutateValue(roll, JSON.parse(sample.row)));
    const lesson = () => mutateValue(roll, sample.lesson);
    return roll.oneOf(
      () => toJson(mutateValue(roll, roll.pick([sample, ...JOBS]))),
      () => toJson({ type: "run", row: row() }),
      () => toJson({ type: "lesson", lesson: lesson() }),
    );
  },
  async (json, roll) => {
    vi.spyOn(console, "error").mockImplementation(() => {});
    const { response, message } = await messageOfACall();
    const queue = roll.pick([message.queue, message.queue, "preamble-dead-letters"]);
    route.queues.waiting = [
      { ...message, queue, json },
      { ...message, queue },
    ];
    await route.idle();
    // A dead letter goes back to its queue after a wait.
    for (const waiting of route.queues.waiting) waiting.dueAt = 0;
    const recorded = await route
      .runOf(response)
      .catch((cause) => Promise.reject(new Error("No run.", { cause })));
    expect(recorded.status).toBe("succeeded");
  },
);
