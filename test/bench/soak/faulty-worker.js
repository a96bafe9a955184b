// Runs in workerd, around the production bundle. It changes nothing but the two storage bindings.
import worker from "./worker.js";

/** The share of each store's calls that fail. A third of them fail after taking effect. */
let failing = { d1: 0, kv: 0 };
let faultyEnv;

async function unreliably(store, operation, refused = () => {}) {
  const share = failing[store];
  if (Math.random() >= share) return operation();
  if (share < 1 && Math.random() < 1 / 3) await operation();
  else refused();
  console.log(JSON.stringify({ event: `injected_${store}_fault` }));
  throw new Error(
    store === "d1" ? "D1_ERROR: Network connection lost." : "KV failed: 500 Internal Server Error",
  );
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

export default {
  async fetch(request, env, context) {
    faultyEnv ??= { ...env, DB: faultyD1(env.DB), KV: faultyKv(env.KV) };
    const { pathname } = new URL(request.url);
    if (pathname === "/soak/failing") failing = await request.json();
    else if (pathname === "/soak/sweep") await worker.scheduled({}, faultyEnv).catch(() => {});
    else return worker.fetch(request, faultyEnv, context);
    return new Response(null, { status: 204 });
  },
};
