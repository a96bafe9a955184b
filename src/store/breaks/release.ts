import type { Catalog } from "../../core/models/catalog.ts";
import type { ModelSettings } from "../../core/models/settings-problem.ts";
import type { Fault } from "../../core/prompts/breaks.ts";
import { type Contract, incompatibilities } from "../../core/prompts/compatibility.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { type Caller, recentCallers } from "../ledger/callers.ts";
import type { Tenant } from "../write.ts";
import { agentSettings, settingsFaults, untriedModelFaults } from "./settings.ts";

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

  const faults = candidates.flatMap((candidate) => {
    const target = { ...candidate, what: `v${candidate.version}` };
    const refused = (call?: Caller): Fault<Caller>[] =>
      settingsFaults(target, settingsOf(call?.agentId ?? agentId), catalog, call);
    return calls.length === 0
      ? refused()
      : [...incompatibilities(calls, current, candidate), ...calls.flatMap(refused)];
  });
  const untried = candidates.map((candidate) => untriedModelFaults(tenant, catalog, candidate, calls));
  return [...faults, ...(await Promise.all(untried)).flat()];
}

/** Calls by bare name count for `production`, even those made before that label was set. */
export async function callsByLabel(tenant: Tenant, promptId: string, label: string): Promise<Caller[]> {
  const labels = label === PRODUCTION ? [label, null] : [label];
  const calls = labels.map((name) => recentCallers(tenant.db, tenant.accountId, promptId, name, Date.now()));
  return (await Promise.all(calls)).flat();
}
