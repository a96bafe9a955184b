import { LRUCache } from "lru-cache";
import { sha256 } from "../lib/hash.ts";
import type { Model } from "../models/catalog.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import { imageTokens, readImageHeader } from "../models/tokens/image.ts";
import type { Content } from "../provider.ts";

export interface Measure {
  tokens: number;
  digest: string;
}

export async function digestOf(text: string): Promise<string> {
  return (await sha256(text)).slice(0, 16);
}

export async function measure(text: string, model: Model): Promise<Measure> {
  return { tokens: estimateTokens(text, model), digest: await digestOf(text) };
}

export async function measureContent(content: Content, model: Model): Promise<Measure> {
  if (content.type === "text") return measure(content.text, model);
  if (content.type === "image") {
    const { data } = content.source;
    return { tokens: imageTokens(readImageHeader(data), model), digest: await digestOf(data) };
  }
  return measure(JSON.stringify(content), model);
}

const fixedTexts = new LRUCache<string, Partial<Record<Model["tokenizer"], Measure>>>({
  max: 2000,
  maxSize: 4_000_000,
  sizeCalculation: (_, text) => text.length + 1,
});

/** For text that recurs from call to call, which is then counted and hashed once. */
export async function measureFixed(text: string, model: Model): Promise<Measure> {
  const known = fixedTexts.get(text);
  const measured = known?.[model.tokenizer];
  if (measured) return measured;
  const fresh = await measure(text, model);
  fixedTexts.set(text, { ...known, [model.tokenizer]: fresh });
  return fresh;
}
