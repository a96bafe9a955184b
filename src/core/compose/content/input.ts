import { estimateTokens } from "../../models/tokens/estimate.ts";
import { type Block, messageBlock, tokensOf } from "../../request/block.ts";
import { digestOf, measureFixed } from "../../request/measure.ts";
import type { Draft } from "../draft.ts";
import { headAndRest } from "../system-blocks.ts";
import { type Fittable, PRIORITY } from "./content.ts";

/** The rendered template or the question. Only its untrusted variables can be trimmed. */
export async function inputContent({ input, model }: Draft): Promise<Fittable> {
  const pieces = input.rest.map((piece) => {
    if (typeof piece === "string") return piece;
    const { untrusted: id, text } = piece;
    return { name: `variable:${id}`, text, priority: PRIORITY.variable, untrusted: { id } };
  });
  const variables = pieces.filter((piece) => typeof piece !== "string");
  const headTokens = input.head ? (await measureFixed(input.head, model)).tokens : 0;
  const literalTokens = estimateTokens(pieces.filter((piece) => typeof piece === "string").join(""), model);

  return {
    sections: [...variables, { name: input.name, tokens: headTokens + literalTokens }],
    async toBlocks(partOf) {
      const joined = pieces.map((piece) => (typeof piece === "string" ? piece : partOf(piece).text)).join("");
      const [head, rest] = headAndRest(input.head, joined);
      const blocks: Block[] = [];
      if (head) {
        const facts = { ...(await measureFixed(head, model)), name: "template head", tokens: headTokens };
        blocks.push(
          messageBlock("template_head", { type: "text", text: head }, { ...facts, stability: "prompt" }),
        );
      }
      if (/\S/.test(rest)) {
        const tokens = literalTokens + tokensOf(variables.map(partOf));
        const facts = { name: input.name, tokens, digest: await digestOf(rest), variables: input.variables };
        blocks.push(messageBlock("input", { type: "text", text: rest }, facts));
      }
      return blocks;
    },
  };
}
