// A Worker whose D1, queues and prefix gate are in another process. As on Cloudflare, each use costs it one subrequest.
import { env } from "cloudflare:workers";
import worker from "./worker.js";

export * from "./worker.js";

async function ask(body) {
  const response = await fetch(env.STORES_URL, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const batch = (statements) => ask({ statements });

function prepare(sql, values = []) {
  const run = async () => (await batch([{ sql, values }]))[0];
  const first = async (column) => {
    const [row] = (await run()).results;
    return (column ? row?.[column] : row) ?? null;
  };
  return { sql, values, bind: (...bound) => prepare(sql, bound), run, all: run, first };
}

const producer = (queue) => ({ send: (message, options) => ask({ queue, message, options }) });

const gate = (name) => ({
  enter: (...values) => ask({ gate: name, method: "enter", values }),
  leave: (...values) => ask({ gate: name, method: "leave", values }),
});

const bindings = {
  ...env,
  DB: { prepare, batch },
  LEDGER_QUEUE: producer("LEDGER_QUEUE"),
  JOB_QUEUE: producer("JOB_QUEUE"),
  PREFIX_GATE: { getByName: gate },
};

export default { fetch: (request, _, context) => worker.fetch(request, bindings, context) };
