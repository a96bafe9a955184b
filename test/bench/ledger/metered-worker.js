// Runs in workerd, around the production bundle, and counts what it asks of D1, KV and the ledger's queue.
import worker from "./worker.js";

export * from "./worker.js";

const blank = () => ({
  queries: 0,
  rowsWritten: 0,
  d1Ms: 0,
  kvWrites: 0,
  messages: 0,
  bytes: 0,
  lagsMs: [],
  consumerMs: 0,
});
let meter = blank();
let meteredEnv;
let lastMessage;

function meteredD1(db) {
  async function batch(statements) {
    const results = await db.batch(statements.map(({ sql, values }) => db.prepare(sql).bind(...values)));
    meter.queries++;
    for (const { meta } of results) {
      meter.rowsWritten += meta.rows_written;
      meter.d1Ms += meta.duration;
    }
    return results;
  }
  function statement(sql, values) {
    const all = async () => (await batch([{ sql, values }]))[0];
    const first = async (column) => {
      const [row = null] = (await all()).results;
      return column && row ? row[column] : row;
    };
    return { sql, values, bind: (...bound) => statement(sql, bound), all, run: all, first };
  }
  return { batch, prepare: (sql) => statement(sql, []) };
}

function metered(env) {
  meteredEnv ??= {
    ...env,
    DB: meteredD1(env.DB),
    KV: {
      get: (...args) => env.KV.get(...args),
      put(...args) {
        meter.kvWrites++;
        return env.KV.put(...args);
      },
    },
    LEDGER_QUEUE: {
      send(message, options) {
        meter.messages++;
        meter.bytes += JSON.stringify(message).length;
        lastMessage = message;
        return env.LEDGER_QUEUE.send(message, options);
      },
    },
  };
  return meteredEnv;
}

/** Copies of the last run, all falling due at once. */
async function sendBacklog(queue, count) {
  for (let sent = 0; sent < count; sent += 50) {
    const copies = Array.from({ length: 50 }, (_, index) => ({
      body: { ...lastMessage, row: lastMessage.row.replace("turn_", `turn_${sent + index}`) },
    }));
    await queue.sendBatch(copies, { delaySeconds: 2 });
    meter.messages += copies.length;
  }
}

export default {
  async fetch(request, env, context) {
    const { pathname } = new URL(request.url);
    if (pathname === "/bench/reset") meter = blank();
    else if (pathname === "/bench/backlog") await sendBacklog(env.LEDGER_QUEUE, await request.json());
    else if (pathname !== "/bench/meter") return worker.fetch(request, metered(env), context);
    return Response.json(meter);
  },
  async queue(batch, env, context) {
    const startedAt = Date.now();
    await worker.queue(batch, metered(env), context);
    meter.consumerMs += Date.now() - startedAt;
    for (const { timestamp } of batch.messages) meter.lagsMs.push(Date.now() - timestamp);
  },
};
