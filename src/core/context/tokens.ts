import { DEFAULT_MODEL, findModel, type Model } from "../models/catalog.ts";

export function estimateTokens(text: string, model: string | Model = DEFAULT_MODEL): number {
  const { tokenizer } = typeof model === "string" ? findModel(model) : model;
  return Math.ceil(text.length / (tokenizer === "new" ? 2.9 : 4.2));
}
