import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { PromptRegistry } from "../../src/library/registry/registry.ts";

export const EXAMPLE = fileURLToPath(new URL("../../examples/contracts", import.meta.url));
export const HOSTING = readFileSync(`${EXAMPLE}/golden/documents/hosting.txt`, "utf8");

/** Long enough for the provider to cache. */
export const POLICY = Array.from(
  { length: 60 },
  (_, i) =>
    `Rule ${i}: refunds on tier ${i} go back to the card that paid, unless a reseller took the order.`,
).join("\n");

export const FEE_OUTPUT = {
  type: "object",
  schema: {
    type: "object",
    properties: { fee: { type: ["number", "null"], minimum: 0 }, law: { type: ["string", "null"] } },
    required: ["fee", "law"],
  },
  cite: ["fee", "law"],
};

/** Both versions of the example that extracts a contract's terms. */
export async function storeExample(client) {
  const registry = new PromptRegistry(`${EXAMPLE}/prompts`);
  const [first, second] = await Promise.all(
    [1, 2].map((version) => registry.get(`extract_contract@v${version}`)),
  );
  const prompt = await client.prompts.create({ name: "extract_contract", ...first.definition });
  await client.prompts.versions.create(prompt.id, second.definition);
  return prompt;
}

/** The hosting contract at the end of other clauses, `length` characters in all. */
export function longContract(length) {
  const clause = (i) =>
    `Schedule item ${i}. The parties keep the records of this item in good order, and show them on request.\n\n`;
  const filler = Array.from({ length: length / 90 }, (_, i) => clause(i)).join("");
  return `${filler.slice(0, length - HOSTING.length - 1)}\n${HOSTING}`;
}
