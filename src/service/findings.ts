import type { ApiContext } from "../api/route.ts";
import type { AgentSettings } from "../core/call.ts";
import type { Finding } from "../core/check/finding.ts";
import { dayOf } from "../core/lib/days.ts";
import { DEFAULT_MODEL, findModel } from "../core/models/catalog.ts";
import type { Prompt } from "../core/prompts/prompt.ts";
import { getAgent } from "../store/agents.ts";

/** The cache check, for the prompt as its linked agent, or else the default one, would run it. */
export async function findingsFor(
  c: ApiContext,
  prompt: Prompt,
  agentId: string | null | undefined,
): Promise<Finding[]> {
  const { tenant, deployment } = c.var;
  const agent: AgentSettings = JSON.parse((await getAgent(tenant, agentId ?? "default")).settings);
  const { checkPrompt } = await import("../core/check/check.ts");
  return checkPrompt(prompt, {
    model: findModel(prompt.definition.model ?? agent.model ?? DEFAULT_MODEL, deployment.settings.catalog),
    agentInstructions: agent.instructions,
    today: dayOf(Date.now()),
  });
}
