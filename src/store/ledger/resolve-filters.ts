import { idPattern } from "../../core/lib/ids.ts";
import { userFor, visible } from "../access.ts";
import { getAgent } from "../agents.ts";
import type { Tenant } from "../write.ts";

interface Filters {
  agentId?: string;
  promptId?: string;
  userId?: string;
}

const PROMPT_ID = idPattern("prompt");

async function promptIdOf(tenant: Tenant, idOrName: string, userId = ""): Promise<string> {
  if (PROMPT_ID.test(idOrName)) return idOrName;
  const row = await tenant.db
    .prepare(
      "SELECT id, user_id FROM prompts WHERE account_id = ? AND name = ? AND user_id IN ('', ?) ORDER BY user_id",
    )
    .bind(tenant.accountId, idOrName, userId)
    .first<{ id: string; user_id: string }>();
  return visible(row, tenant, `Prompt "${idOrName}"`).id;
}

/**
 * Turns a prompt's name and the agent `default` into ids, and confines the query to the caller's user if it has one.
 * An id is not checked, because runs outlive their agent and prompt.
 */
export async function resolveFilters<Query extends Filters>(tenant: Tenant, query: Query): Promise<Query> {
  const userId = userFor(tenant, query.userId);
  return {
    ...query,
    userId,
    agentId: query.agentId === "default" ? (await getAgent(tenant, "default")).id : query.agentId,
    promptId: query.promptId && (await promptIdOf(tenant, query.promptId, userId)),
  };
}
