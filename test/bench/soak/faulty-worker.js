// Runs in workerd, around the production bundle. It changes nothing but the bindings, and what the queues deliver.
import worker from "./worker.js";

export * from "./worker.js";

/** The queues' waits pass this much faster, so that a short outage makes dead letters and a run sees them replayed. */
const QUEUE_SPEED = 200;
const ERRORS = {
  d1: "D1_ERROR: Network connection lost.",
  kv: "KV failed: 500 Internal Server Error",
  queue: "Queue send failed: Too Many Requests",
  object: "Durable Object reset because its code was updated.",
  consumer: "The consumer died.",
};

/** The share of each store's calls that fail. A third of them fail after taking effect. */
let failing = {};
let faultyEnv;

async function unreliably(store, operation, refused = () => {}) {
  const share = failing[store] ?? 0;
  if (Math.random() >= share) return operation();
  if (share < 1 && Math.random() < 1 / 3) await operation();
  else refused();
  console.log(JSON.stringify({ event: `injected_${store}_fault` }));
  throw new Error(ERRORS[store]);
}

function faultyD1(db) {
  const send = (statements, operation) =>
    unreliably("d1", operation, () => {
      const release = statements.find(({ sql }) => sql.startsWith("UPDATE sessions SET lease = NULL"));
      if (release) console.log(JSON.stringify({ event: "release_refused", values: release.values }));
    });
  function statement(sql, values) {
    const real = db.prepare(sql).bind(...values);
    const self = { sql, values, real, bind: (...bound) => statement(sql, bound) };
    for (const method of ["all", "run", "first"])
      self[method] = (...args) => send([self], () => real[method](...args));
    return self;
  }
  return {
    prepare: (sql) => statement(sql, []),
    batch: (statements) => send(statements, () => db.batch(statements.map(({ real }) => real))),
  };
}

function faultyKv(kv) {
  const methods = ["get", "put", "delete", "list"];
  return Object.fromEntries(
    methods.map((name) => [name, (...args) => unreliably("kv", () => kv[name](...args))]),
  );
}

const sooner = (options = {}) => ({
  ...options,
  delaySeconds: Math.round((options.delaySeconds ?? 0) / QUEUE_SPEED),
});

function faultyQueue(queue) {
  return { send: (body, options) => unreliably("queue", () => queue.send(body, sooner(options))) };
}

function faultyLimiters(limiters) {
  const stubOf = (name) =>
    new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            unreliably("object", () => limiters.getByName(name)[method](...args)),
      },
    );
  return { getByName: stubOf };
}

function faulty(env) {
  faultyEnv ??= {
    ...env,
    DB: faultyD1(env.DB),
    KV: faultyKv(env.KV),
    LEDGER_QUEUE: faultyQueue(env.LEDGER_QUEUE),
    JOB_QUEUE: faultyQueue(env.JOB_QUEUE),
    SPEND_LIMITER: faultyLimiters(env.SPEND_LIMITER),
  };
  return faultyEnv;
}

export default {
  async fetch(request, env, context) {
    const { pathname } = new URL(request.url);
    if (pathname === "/soak/failing") failing = await request.json();
    else if (pathname === "/soak/sweep") await worker.scheduled({}, faulty(env)).catch(() => {});
    else return worker.fetch(request, faulty(env), context);
    return new Response(null, { status: 204 });
  },
  /** A consumer that dies acknowledges nothing, so its whole batch comes again, whether or not it was written. */
  async queue(batch, env, context) {
    const messages = batch.messages.toReversed().map((message) => ({
      body: message.body,
      attempts: message.attempts,
      ack() {},
      retry: (options) => message.retry(sooner(options)),
    }));
    const deliver = () => worker.queue({ queue: batch.queue, messages }, faulty(env), context);
    const delaySeconds = env.CONSUMERS[batch.queue].retryDelay;
    await unreliably("consumer", deliver).catch(() => batch.retryAll(sooner({ delaySeconds })));
  },
};
