import type { AgentDeleteCheck, Break } from "../../contract/breaks.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import type { ModelSettings } from "../../core/models/settings-problem.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { assertMayChange } from "../access.ts";
import type { AgentRow } from "../agents.ts";
import { type Caller, countCalls } from "../ledger/callers.ts";
import type { Tenant } from "../write.ts";
import { breaksOfDeleting } from "./prompt.ts";
import { reportBreaks } from "./report.ts";
import { settingsColumns, settingsFaults } from "./settings.ts";

/** How new settings would fail the prompts that are called through the agent, such as by a smaller model. */
export async function breaksOfAgentEdit(
  tenant: Tenant,
  catalog: Catalog,
  agent: AgentRow,
  after: ModelSettings,
): Promise<Break[]> {
  const before: ModelSettings = parseJson(agent.settings);
  if ((["model", "maxTokens", "effort"] as const).every((name) => before[name] === after[name])) return [];
  const counts = await countCalls(tenant.db, tenant.accountId, { agentId: agent.id }, Date.now());
  const live = await liveVersions(tenant, counts.callers);
  const faults = counts.callers.flatMap((call, index) => {
    const targets = call.promptId
      ? live
          .filter(({ caller }) => caller === index)
          .map(({ name, version, ...settings }) => ({ what: `"${name}@v${version}"`, version, settings }))
      : [{ what: "the agent", version: null, settings: {} }];
    return targets.flatMap((target) =>
      settingsFaults(target, before, catalog, call).length > 0
        ? []
        : settingsFaults(target, after, catalog, call),
    );
  });
  return reportBreaks(tenant, faults, counts);
}

type LiveVersion = ModelSettings & { caller: number; name: string; version: number };

/** The versions that each caller would get today. `caller` is its index. */
async function liveVersions({ db, accountId, userId }: Tenant, callers: Caller[]): Promise<LiveVersion[]> {
  const wanted = callers.map(({ promptId, label }) => [
    promptId,
    label || PRODUCTION,
    /^@v(\d+)$/.exec(label)?.[1],
  ]);
  const { results } = await db
    .prepare(
      `SELECT c.key AS caller, p.name, v.version, ${settingsColumns("v.definition")}
       FROM json_each(?2) c CROSS JOIN prompts p ON p.account_id = ?1 AND p.id = c.value ->> 0
         AND (?3 IS NULL OR p.user_id IN ('', ?3))
       LEFT JOIN labels l ON l.account_id = ?1 AND l.prompt_id = p.id AND l.name = c.value ->> 1
       JOIN prompt_versions v ON v.account_id = ?1 AND v.prompt_id = p.id
         AND v.version IN (coalesce(CAST(c.value ->> 2 AS INTEGER), l.version, p.version), l.canary_version)`,
    )
    .bind(accountId, JSON.stringify(wanted), userId ?? null)
    .all<LiveVersion>();
  return results;
}

/** The prompts that would go with the agent, and the callers of it and of them. */
export async function checkAgentDelete(tenant: Tenant, agent: AgentRow): Promise<AgentDeleteCheck> {
  assertMayChange(agent, tenant);
  const { db, accountId, userId = null } = tenant;
  const [counts, { results: prompts }] = await Promise.all([
    countCalls(db, accountId, { agentId: agent.id }, Date.now()),
    db
      .prepare(
        `SELECT id, name FROM prompts WHERE account_id = ?1 AND agent_id = ?2
           AND (?3 IS NULL OR user_id IN ('', ?3)) ORDER BY name`,
      )
      .bind(accountId, agent.id, userId)
      .all<{ id: string; name: string }>(),
  ]);
  const { name } = agent;
  const calls = agent.status === "active" ? counts.callers : [];
  const message = `The agent "${name}" is in use, and calls to it would fail.`;
  const fault = { kind: "agent_removed" as const, version: null, name, message, calls };
  const breaks = await Promise.all([
    reportBreaks(tenant, calls.length > 0 ? [fault] : [], counts),
    breaksOfDeleting(tenant, prompts),
  ]);
  return { prompts, breaks: breaks.flat() };
}
