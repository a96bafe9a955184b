import pMap from "p-map";

/** Every call that reached the provider has one row, and a success has the cost that its caller was told. */
export async function auditLedger({ DB, calls }) {
  const { results } = await DB.prepare(
    "SELECT detail ->> '$.metadata.call' AS call, status, cost_nano FROM runs",
  ).all();
  const rowsOf = Map.groupBy(results, ({ call }) => call);
  for (const call of calls.all) {
    const rows = rowsOf.get(call.number) ?? [];
    const [{ status, cost_nano: nano } = {}] = rows;
    if (call.reached > 0 && rows.length === 0) calls.fault("lost ledger row", call);
    else if (rows.length > 1) calls.fault("wrong ledger row", call, `has ${rows.length}`);
    else if (call.outcome === "succeeded" && status !== "succeeded")
      calls.fault("wrong ledger row", call, status);
    else if (call.costUsd && Math.round(call.costUsd * 1e9) !== nano)
      calls.fault("wrong ledger row", call, `costs ${nano}`);
  }
  return { rows: results.length, costNano: results.reduce((sum, row) => sum + row.cost_nano, 0) };
}

/** The key with the low limit, its estimates for interrupted calls included, stayed within it. */
export async function auditLimit({ DB, calls, tight }) {
  const { results } = await DB.prepare("SELECT cost_nano / 1e9 AS usd FROM key_spend WHERE key_id = ?")
    .bind(tight.id)
    .all();
  const spentUsd = Math.max(0, ...results.map(({ usd }) => usd));
  if (spentUsd > tight.monthlyLimitUsd) calls.fault("limit passed", undefined, `${spentUsd} USD`);
  return [spentUsd, tight.monthlyLimitUsd];
}

/** A lease may be left to lapse only if storage refused its release. It returns how many were. */
export async function auditLeases({ DB, calls, refusedReleases }) {
  const { results } = await DB.prepare("SELECT id, lease FROM sessions WHERE lease IS NOT NULL").all();
  const leaked = results.filter(({ lease }) => !refusedReleases.has(lease));
  for (const { id } of leaked) calls.fault("leaked lease", undefined, id);
  return results.length - leaked.length;
}

export async function auditTranscripts({ call, calls, sessions }) {
  const begun = sessions.filter(({ path }) => path);
  async function check({ path, confirmed }) {
    const { body } = await call("GET", `${path}/messages?limit=200`);
    if (!body.data) return calls.fault("wrong history", undefined, `${path}: ${body.error.code}`);
    const messages = body.data.map(({ role, parts }) => ({
      role,
      text: parts.map(({ text }) => text).join(""),
    }));
    calls.checkHistory(messages, confirmed);
  }
  await pMap(begun, check, { concurrency: 4 });
  return begun.length;
}
