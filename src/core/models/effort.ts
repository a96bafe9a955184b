import { Effort, type Model } from "./catalog.ts";

/** Why the provider would refuse this effort for this model. A model with no effort setting is simply sent none. */
export function effortProblem(effort: Effort | undefined | null, { id, efforts }: Model): string | undefined {
  if (!effort || !efforts || efforts.includes(effort)) return undefined;
  return `${id} has no effort "${effort}". Use one of ${efforts.join(", ")}, or another model.`;
}

/** The highest effort that the model has, up to the one asked for. */
export function nearestEffort(effort: Effort | undefined, model: Model): Effort | undefined {
  if (!effort || !model.defaultEffort) return undefined;
  const upTo = Effort.options.slice(0, Effort.options.indexOf(effort) + 1);
  return upTo.findLast((level) => !effortProblem(level, model));
}
