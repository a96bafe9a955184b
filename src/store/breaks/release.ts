import { dayOf } from "../../core/lib/days.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import { type ModelSettings, settingsProblem } from "../../core/models/settings-problem.ts";
import type { Fault } from "../../core/prompts/breaks.ts";
import { type Contract, incompatibilities } from "../../core/prompts/compatibility.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { AGENT_VERSIONS } from "../agents.ts";
import { type Caller, recentCallers } from "../ledger/callers.ts";
import type { Tenant } from "../write.ts";

/** Versions that are to get the calls which `current` serves. */
export interface Release {
  /** The prompt's linked agent, whose settings count when nobody has called yet. */
  agentId: string | null;
  calls: Caller[];
  current: Contract;
  candidates: Contract[];
}

/** The check of every version that goes live, whether by a label's move or by a save. */
export async function releaseFaults(
  tenant: Tenant,
  catalog: Catalog,
  release: Release,
): Promise<Fault<Caller>[]> {
  const { agentId, calls, current, candidates } = release;
  if (candidates.length === 0) return [];
  const agents = await agentSettings(tenant, [agentId, ...calls.map((call) => call.agentId)]);
  const settingsOf = (id: string | null | undefined): ModelSettings =>
    agents.find((agent) => (id ? agent.id === id : agent.is_default)) ?? {};

  return candidates.flatMap((candidate) => {
    const { version, settings } = candidate;
    const refused = (call?: Caller): Fault<Caller>[] =>
      settingsFaults(
        { what: `v${version}`, version, settings },
        settingsOf(call?.agentId ?? agentId),
        catalog,
        call,
      );
    return calls.length === 0
      ? refused()
      : [...incompatibilities(calls, current, candidate), ...calls.flatMap(refused)];
  });
}

/** Whether a prompt's settings over an agent's would fail this call or, without one, any call. */
export function settingsFaults(
  { what, version, settings }: { what: string; version: number | null; settings: ModelSettings },
  agent: ModelSettings,
  catalog: Catalog,
  call?: Caller,
): Fault<Caller>[] {
  // A session keeps the settings that it began with, and a Messages API body brings its own.
  if (call?.laterTurn || call?.messagesApi) return [];
  const ownMaxTokens = call?.traits.includes("maxTokens") ?? false;
  const problem = settingsProblem(settings, agent, { catalog, today: dayOf(Date.now()), ownMaxTokens });
  if (!problem) return [];
  const message = `Calls to ${what} would fail. ${problem}`;
  return [{ kind: "settings_invalid", version, name: null, message, calls: call ? [call] : [] }];
}

/** SQL for the columns of `ModelSettings`, from a column of JSON. */
export function settingsColumns(json: string): string {
  return ["model", "maxTokens", "effort"].map((name) => `${json} ->> '${name}' AS ${name}`).join(", ");
}

type AgentSettingsRow = ModelSettings & { id: string; is_default: number };

/** Of these agents, and of the default one. */
async function agentSettings({ db, accountId }: Tenant, ids: unknown[]): Promise<AgentSettingsRow[]> {
  const { results } = await db
    .prepare(
      `SELECT a.id, a.is_default, ${settingsColumns("v.settings")} FROM ${AGENT_VERSIONS} AND v.version = a.version
       WHERE a.account_id = ?1 AND a.id IN (
         SELECT value FROM json_each(?2) UNION SELECT id FROM agents WHERE account_id = ?1 AND is_default)`,
    )
    .bind(accountId, JSON.stringify([...new Set(ids)]))
    .all<AgentSettingsRow>();
  return results;
}

/** Calls by bare name count for `production`, even those made before that label was set. */
export async function callsByLabel(tenant: Tenant, promptId: string, label: string): Promise<Caller[]> {
  const labels = label === PRODUCTION ? [label, null] : [label];
  const calls = labels.map((name) => recentCallers(tenant.db, tenant.accountId, promptId, name, Date.now()));
  return (await Promise.all(calls)).flat();
}
