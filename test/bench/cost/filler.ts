import type { Model } from "../../../src/core/models/catalog.ts";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";

/** Dense, about a token a character, which keeps a long trace quick to replay. */
const UNIT = "7;";

/** Text that starts with `label` and counts as `tokens`, or as the label alone if that is more. */
export function filler(label: string, tokens: number, model: Model): string {
  const textOf = (length: number): string => label + UNIT.repeat(length).slice(0, length);
  const perCharacter = estimateTokens(UNIT.repeat(200), model) / (200 * UNIT.length);
  let length = Math.round(Math.max(0, tokens) / perCharacter);
  for (let tries = 0; tries < 4; tries++) {
    const over = estimateTokens(textOf(length), model) - tokens;
    if (over === 0) break;
    length = Math.max(0, length - Math.sign(over) * Math.max(1, Math.round(Math.abs(over) / perCharacter)));
  }
  return textOf(length);
}
