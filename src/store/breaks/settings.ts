import { dayOf } from "../../core/lib/days.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import { type ModelSettings, settingsProblem } from "../../core/models/settings-problem.ts";
import type { Fault } from "../../core/prompts/breaks.ts";
import type { Contract } from "../../core/prompts/compatibility.ts";
import { AGENT_VERSIONS } from "../agents.ts";
import { type Caller, RECENT_MS } from "../ledger/callers.ts";
import type { Tenant } from "../write.ts";

interface Target extends Partial<Pick<Contract, "fixedText">> {
  /** For the message, such as "v2". */
  what: string;
  version: number | null;
  settings: ModelSettings;
}

/** A session keeps the settings that it began with, and a Messages API body brings its own. */
function takesSettings({ laterTurn, messagesApi }: Caller): boolean {
  return !laterTurn && !messagesApi;
}

/** Whether a prompt's settings over an agent's would fail this call or, without one, any call. */
export function settingsFaults(
  { what, version, settings, fixedText }: Target,
  agent: ModelSettings,
  catalog: Catalog,
  call?: Caller,
): Fault<Caller>[] {
  if (call && !takesSettings(call)) return [];
  const ownMaxTokens = call?.traits.includes("maxTokens") ?? false;
  const problem = settingsProblem(settings, agent, {
    catalog,
    today: dayOf(Date.now()),
    ownMaxTokens,
    fixedText,
  });
  if (!problem) return [];
  const message = `Calls to ${what} would fail. ${problem}`;
  return [{ kind: "settings_invalid", version, name: null, message, calls: call ? [call] : [] }];
}

/** A model that the catalog lacks may be new or misspelt. Only a call that it has answered tells which. */
export async function untriedModelFaults(
  { db, accountId }: Tenant,
  catalog: Catalog,
  { version, settings: { model } }: Contract,
  callers: Caller[],
): Promise<Fault<Caller>[]> {
  const calls = callers.filter(takesSettings);
  if (!model || catalog.has(model) || calls.length === 0) return [];
  const hasAnswered = await db
    .prepare(
      `SELECT 1 FROM usage_daily WHERE account_id = ? AND grain = 'account' AND subject = '' AND day >= ?
         AND model = ? AND runs > failed + cancelled LIMIT 1`,
    )
    .bind(accountId, dayOf(Date.now() - RECENT_MS), model)
    .first();
  const message = `Calls to v${version} may fail. The catalog has no model "${model}", and it has answered no recent call. Check the spelling, or run v${version} once.`;
  return hasAnswered ? [] : [{ kind: "settings_invalid", version, name: null, message, calls }];
}

/** SQL for the columns of `ModelSettings`, from a column of JSON. */
export function settingsColumns(json: string): string {
  return ["model", "maxTokens", "effort"].map((name) => `${json} ->> '${name}' AS ${name}`).join(", ");
}

type AgentSettingsRow = ModelSettings & { id: string; is_default: number };

/** Of these agents, and of the default one. */
export async function agentSettings({ db, accountId }: Tenant, ids: unknown[]): Promise<AgentSettingsRow[]> {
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
