import { ADMIN_KEY_ID, ADMIN_KEY_NAME } from "../../contract/admin-key.ts";
import type { Break } from "../../contract/breaks.ts";
import { type Fault, mergeFaults } from "../../core/prompts/breaks.ts";
import { type CallCounts, type Caller, countCalls } from "../ledger/callers.ts";
import { toTimestamp } from "../page.ts";
import type { Tenant } from "../write.ts";

const MAX_BREAKS = 50;
const MAX_KEYS = 20;

/** Adds to each fault the keys that it hits, their calls and their last. `counts` saves reading those again. */
export async function reportBreaks(
  tenant: Tenant,
  found: Fault<Caller>[],
  counts?: CallCounts,
): Promise<Break[]> {
  const faults = mergeFaults(found).slice(0, MAX_BREAKS);
  if (faults.length === 0) return [];
  if (!tenant.readsAllRuns) return faults.map(withoutCallers);
  const everyone = faults.flatMap(({ calls }) => calls);
  const promptIds = [...new Set(everyone.flatMap(({ promptId }) => promptId ?? []))];
  const [{ callers, complete }, names] = await Promise.all([
    counts ?? countCalls(tenant.db, tenant.accountId, { promptIds }, Date.now()),
    keyNames(tenant, everyone),
  ]);
  const counted = new Map(callers.map((caller) => [caller.id, caller]));
  const totalOf = (some: Caller[]) => ({
    // A caller is known to have called once, even if its runs are past the count.
    calls: some.reduce((sum, { id }) => sum + (counted.get(id)?.calls ?? 1), 0),
    lastCalledAt: toTimestamp(
      Math.max(0, ...some.map(({ id, lastAt }) => counted.get(id)?.lastAt ?? lastAt)),
    ),
  });

  return faults.map(({ calls: hit, ...fault }) => {
    const { calls, lastCalledAt } = totalOf(hit);
    const keys = [...Map.groupBy(hit, ({ keyId }) => keyId)].flatMap(([id, own]) =>
      id ? { id, name: names.get(id) ?? (id === ADMIN_KEY_ID ? ADMIN_KEY_NAME : id), ...totalOf(own) } : [],
    );
    return {
      ...fault,
      calls,
      moreCalls: hit.some(({ id }) => !complete || !counted.has(id)),
      keys: keys.sort((a, b) => b.calls - a.calls).slice(0, MAX_KEYS),
      lastCalledAt: hit.length > 0 ? lastCalledAt : null,
    };
  });
}

/** Says only that someone calls, and when they last did. */
function withoutCallers({ calls, ...fault }: Fault<Caller>): Break {
  const isCalled = calls.length > 0;
  const lastCalledAt = isCalled ? toTimestamp(Math.max(...calls.map(({ lastAt }) => lastAt))) : null;
  return { ...fault, calls: Number(isCalled), moreCalls: isCalled, keys: [], lastCalledAt };
}

async function keyNames({ db }: Tenant, callers: Caller[]): Promise<Map<string, string>> {
  const { results } = await db
    .prepare("SELECT id, name FROM keys WHERE id IN (SELECT value FROM json_each(?))")
    .bind(JSON.stringify([...new Set(callers.map(({ keyId }) => keyId))]))
    .all<{ id: string; name: string }>();
  return new Map(results.map(({ id, name }) => [id, name]));
}
