import type { Model } from "../models/catalog.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { Prompt } from "../prompts/prompt.ts";
import { toolJson } from "../prompts/tools.ts";
import { ContextBudget } from "./budget/budget.ts";
import { outputReserve } from "./draft.ts";

/** Text that every call to a prompt sends, and that the budget cannot trim. */
export class FixedText {
  readonly #texts: string[];
  readonly #tokens: Partial<Record<Model["tokenizer"], number>> = {};

  constructor({ definition, compiled, included }: Prompt) {
    const parts = [compiled.system, ...(compiled.messages ?? []), compiled.template];
    // In Jinja, text after the first variable may be in a branch that a call does not take.
    const isLiteral = definition.syntax !== "jinja";
    this.#texts = [
      ...(definition.tools ?? []).map(toolJson),
      ...included.map(({ system }) => system),
      compiled.examples,
      ...parts.flatMap((part) => (part ? part.head + (isLiteral ? part.fixedRest : "") : [])),
    ];
  }

  /** Why it does not fit the model's window beside an answer of `maxTokens`, if it does not. */
  windowProblem(model: Model, maxTokens: number | undefined): string | undefined {
    const { id, window, tokenizer } = model;
    const { limit } = new ContextBudget({ window, outputReserve: outputReserve(maxTokens, model) });
    this.#tokens[tokenizer] ??= this.#texts.reduce((sum, text) => sum + estimateTokens(text, model), 0);
    const tokens = this.#tokens[tokenizer];
    if (tokens <= limit) return undefined;
    const [needed, room] = [tokens, Math.max(0, limit)].map((count) => count.toLocaleString("en-US"));
    return `Its fixed text is about ${needed} tokens, and ${id} has room for ${room} beside the answer.`;
  }
}
