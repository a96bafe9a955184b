import type { FixedText } from "../compose/fixed-text.ts";
import { type Catalog, DEFAULT_MODEL, type Effort, findModel } from "./catalog.ts";
import { effortProblem } from "./effort.ts";

export interface ModelSettings {
  model?: string | null;
  maxTokens?: number | null;
  effort?: Effort | null;
}

interface Circumstances {
  catalog: Catalog;
  /** As in `2027-01-04`. */
  today: string;
  /** The call sends its own `maxTokens`. */
  ownMaxTokens: boolean;
  fixedText?: FixedText;
}

/** Why a call would be refused when it runs a prompt's settings over an agent's. */
export function settingsProblem(
  prompt: ModelSettings,
  agent: ModelSettings,
  { catalog, today, ownMaxTokens, fixedText }: Circumstances,
): string | undefined {
  const model = findModel(prompt.model ?? agent.model ?? DEFAULT_MODEL, catalog);
  if (model.retiresOn && model.retiresOn <= today) return `${model.id} was retired on ${model.retiresOn}.`;
  const maxTokens = ownMaxTokens ? 0 : (prompt.maxTokens ?? agent.maxTokens ?? undefined);
  if (maxTokens && maxTokens > model.maxOutput) {
    const [asked, most] = [maxTokens, model.maxOutput].map((count) => count.toLocaleString("en-US"));
    return `It asks for ${asked} tokens, and ${model.id} writes at most ${most}.`;
  }
  return effortProblem(prompt.effort ?? agent.effort, model) ?? fixedText?.windowProblem(model, maxTokens);
}
