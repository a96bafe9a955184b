import type { Break } from "../../contract/breaks.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import type { Fault } from "../../core/prompts/breaks.ts";
import { contractOf } from "../../core/prompts/compatibility.ts";
import { compilePrompt, type Prompt } from "../../core/prompts/prompt.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { allCallers, type Caller } from "../ledger/callers.ts";
import { goesLive, type PromptRow, sourceOf } from "../prompts/read.ts";
import type { Tenant } from "../write.ts";
import { callsByLabel, releaseFaults } from "./release.ts";
import { reportBreaks } from "./report.ts";

/** How saving `after` would fail recent callers: by its new name, or as a version that is live at once. */
export async function breaksOfEdit(
  tenant: Tenant,
  catalog: Catalog,
  before: PromptRow,
  after: Prompt,
  agentId = before.agent_id,
): Promise<Break[]> {
  const faults = after.name === before.name ? [] : await renameFaults(tenant, before);
  if (goesLive(before, after.version)) {
    const calls = await callsByLabel(tenant, before.id, PRODUCTION);
    const current = await contractOf(await compilePrompt(sourceOf(before)));
    const candidates = [await contractOf(after)];
    faults.push(...(await releaseFaults(tenant, catalog, { agentId, calls, current, candidates })));
  }
  return reportBreaks(tenant, faults);
}

async function renameFaults({ db, accountId }: Tenant, { id, name }: PromptRow): Promise<Fault<Caller>[]> {
  const callers = await allCallers(db, accountId, [id], Date.now());
  const calls = callers.filter((call) => call.name === name && !call.traits.includes("byId"));
  const message = `Callers ask for "${name}" by name, and would no longer find it.`;
  return calls.length > 0 ? [{ kind: "prompt_renamed", version: null, name, message, calls }] : [];
}

export async function breaksOfDeleting(
  tenant: Tenant,
  prompts: { id: string; name: string }[],
): Promise<Break[]> {
  const ids = prompts.map(({ id }) => id);
  const callers = await allCallers(tenant.db, tenant.accountId, ids, Date.now());
  const faults = prompts.flatMap(({ id, name }): Fault<Caller>[] => {
    const calls = callers.filter(({ promptId }) => promptId === id);
    const message = `The prompt "${name}" is in use, and its callers would no longer find it.`;
    return calls.length > 0 ? [{ kind: "prompt_deleted", version: null, name, message, calls }] : [];
  });
  return reportBreaks(tenant, faults);
}
