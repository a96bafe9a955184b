import { consume } from "../../src/service/consume.ts";

const MAX_MESSAGE_BYTES = 128_000;
const DEAD_LETTERS = "preamble-dead-letters";

/** As in wrangler.toml, which a test compares with this. */
export const CONSUMERS = {
  "preamble-ledger": { maxBatchSize: 100, maxBatchTimeout: 0, maxRetries: 8, deadLetterQueue: DEAD_LETTERS },
  "preamble-jobs": { maxBatchSize: 1, maxBatchTimeout: 0, maxRetries: 5, deadLetterQueue: DEAD_LETTERS },
  [DEAD_LETTERS]: { maxBatchSize: 10, maxRetries: 100, retryDelay: 600 },
};
export const PRODUCERS = { LEDGER_QUEUE: "preamble-ledger", JOB_QUEUE: "preamble-jobs" };

/**
 * The queues in memory, with the real consumer behind them. `envOf()` gives each invocation its bindings.
 * A message is delivered as soon as it is sent, and a delayed one by the first `idle()` after it is due.
 */
export function memoryQueues(envOf, { now = Date.now, isolate } = {}) {
  let delivering;
  const queues = {
    /** Messages that are not yet acknowledged. */
    waiting: [],
    /** While true, nothing is delivered. */
    paused: false,
    /** While true, every send fails, as past the free plan's quota. */
    refusing: false,
    sent: 0,
    /** Delivers all that is due. */
    idle() {
      delivering ??= Promise.resolve().then(deliverDue);
      return delivering;
    },
    bindings: {},
  };

  function add(queue, json, delaySeconds = 0, attempts = 1) {
    queues.waiting.push({ queue, json, attempts, dueAt: delaySeconds && now() + delaySeconds * 1000 });
  }

  async function deliverDue() {
    for (;;) {
      const due = queues.paused ? [] : queues.waiting.filter(({ dueAt }) => dueAt <= now());
      if (due.length === 0) break;
      const [{ queue }] = due;
      const batch = due.filter((message) => message.queue === queue).slice(0, CONSUMERS[queue].maxBatchSize);
      queues.waiting = queues.waiting.filter((message) => !batch.includes(message));
      await deliver(queue, batch);
    }
    delivering = undefined;
  }

  async function deliver(queue, batch) {
    // The first call to `ack` or `retry` decides.
    const verdicts = new Map();
    const decide = (message, verdict) => verdicts.has(message) || verdicts.set(message, verdict);
    const messages = batch.map((message) => ({
      body: JSON.parse(message.json),
      attempts: message.attempts,
      ack: () => decide(message, null),
      retry: (options = {}) => decide(message, options),
    }));
    await consume({ queue, messages }, envOf(), now(), isolate).catch(() => {
      for (const message of messages) message.retry();
    });
    const { maxRetries, deadLetterQueue, retryDelay } = CONSUMERS[queue];
    for (const [{ json, attempts }, retry] of verdicts) {
      if (retry && attempts <= maxRetries) add(queue, json, retry.delaySeconds ?? retryDelay, attempts + 1);
      else if (retry && deadLetterQueue) add(deadLetterQueue, json);
    }
  }

  for (const [binding, queue] of Object.entries(PRODUCERS)) {
    queues.bindings[binding] = {
      queues,
      async send(body, { delaySeconds } = {}) {
        const json = JSON.stringify(body);
        if (queues.refusing) throw new Error("Queue send failed: Too Many Requests");
        if (Buffer.byteLength(json) > MAX_MESSAGE_BYTES)
          throw new Error("Queue send failed: Payload Too Large");
        queues.sent++;
        add(queue, json, delaySeconds);
        queues.idle();
      },
    };
  }
  return queues;
}
