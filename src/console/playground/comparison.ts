import { count, percent, price } from "../format.ts";
import { keyOf } from "./inputs.ts";
import type { Trial } from "./trials.ts";

/** Which of two runs cost less, and anything besides their prompts that set the prices apart. */
export function compareTrials([left, right]: (Trial | undefined)[]): string | undefined {
  if (!left?.result || !right?.result) return undefined;
  const isSameVersion = keyOf(left.setup) === keyOf(right.setup);
  const a = { name: isSameVersion ? "the first run" : `v${left.setup.version?.version}`, ...left.result };
  const b = { name: isSameVersion ? "the second run" : `v${right.setup.version?.version}`, ...right.result };
  const sentences: string[] = [];

  if (a.costUsd === null || b.costUsd === null) sentences.push("A price is unknown.");
  else if (a.costUsd === b.costUsd) sentences.push("Both cost the same.");
  else {
    const saved = Math.abs(a.costUsd - b.costUsd);
    const share = percent(saved / Math.max(a.costUsd, b.costUsd));
    sentences.push(`The cheaper is ${(a.costUsd < b.costUsd ? a : b).name}, by ${price(saved)} (${share}).`);
  }

  const [reader, ...otherReaders] = [a, b].filter(({ usage }) => usage.cacheReadTokens > 0);
  if (reader && otherReaders.length === 0) {
    const tokens = count(reader.usage.cacheReadTokens);
    sentences.push(
      `Only ${reader.name} read the cache (${tokens} tokens), so the prices are not like for like.`,
    );
  }
  for (const { name, model, warnings, attempts = 1 } of [a, b]) {
    if (warnings.some(({ code }) => code === "fallback_model"))
      sentences.push(`A fallback, ${model}, answered for ${name}.`);
    if (attempts > 1) sentences.push(`The price of ${name} is for ${attempts} attempts.`);
  }
  return sentences.join(" ");
}
