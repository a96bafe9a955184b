import type { AgentSettings } from "../core/call.ts";
import type { Finding } from "../core/check/finding.ts";
import { dayOf } from "../core/lib/days.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { DEFAULT_MODEL, findModel } from "../core/models/catalog.ts";
import type { Prompt } from "../core/prompts/prompt.ts";
import { getAgent } from "../store/agents.ts";
import type { ServiceContext } from "./context.ts";

/** Checks how well a prompt will cache with its linked agent, or with the default agent if it has none. */
export async function findingsFor(
  { tenant, deployment }: Pick<ServiceContext, "tenant" | "deployment">,
  prompt: Prompt,
  agentId: string | null | undefined,
): Promise<Finding[]> {
  const agent: AgentSettings = parseJson((await getAgent(tenant, agentId ?? "default")).settings);
  const { checkPrompt } = await import("../core/check/check.ts");
  return checkPrompt(prompt, {
    model: findModel(prompt.definition.model ?? agent.model ?? DEFAULT_MODEL, deployment.settings.catalog),
    agentInstructions: agent.instructions,
    today: dayOf(Date.now()),
  });
}
