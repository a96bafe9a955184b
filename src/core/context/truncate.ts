import type { Model } from "../models/catalog.ts";
import { estimateTokens } from "./tokens.ts";

export function truncateToTokens(text: string, maxTokens: number, model?: string | Model): string {
  const tokens = estimateTokens(text, model);
  if (tokens <= maxTokens) return text;
  return text.slice(0, Math.max(0, Math.floor((text.length * (maxTokens - 1)) / tokens)));
}
