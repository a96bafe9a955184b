import { type Catalog, DEFAULT_MODEL, type Effort, findModel } from "./catalog.ts";
import { effortProblem } from "./effort.ts";

export interface ModelSettings {
  model?: string | null;
  maxTokens?: number | null;
  effort?: Effort | null;
}

/** Why a call would be refused when it runs a prompt's settings over an agent's. `today` is as in `2027-01-04`. */
export function settingsProblem(
  prompt: ModelSettings,
  agent: ModelSettings,
  { catalog, today, ownMaxTokens }: { catalog: Catalog; today: string; ownMaxTokens: boolean },
): string | undefined {
  const model = findModel(prompt.model ?? agent.model ?? DEFAULT_MODEL, catalog);
  if (model.retiresOn && model.retiresOn <= today) return `${model.id} was retired on ${model.retiresOn}.`;
  const maxTokens = ownMaxTokens ? 0 : (prompt.maxTokens ?? agent.maxTokens ?? 0);
  if (maxTokens <= model.maxOutput) return effortProblem(prompt.effort ?? agent.effort, model);
  const [asked, most] = [maxTokens, model.maxOutput].map((count) => count.toLocaleString("en-US"));
  return `It asks for ${asked} tokens, and ${model.id} writes at most ${most}.`;
}
