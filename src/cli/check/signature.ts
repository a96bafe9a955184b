import type { Catalog } from "../../core/models/catalog.ts";
import { fixedMessages, type Prompt } from "../../core/prompts/prompt.ts";
import { preview } from "../../core/run.ts";
import { NO_PROVIDER } from "../../provider/anthropic.ts";

export interface Signatures {
  /** Null when the system text has a variable, as the signature then follows its value. */
  prefixSignature: string | null;
  /** With documents, the trust instruction is part of the prefix. */
  prefixSignatureWithDocuments: string | null;
}

/** The prefix signatures of a run with no agent instructions, computed by the real pipeline so that they agree. */
export async function signaturesOf(prompt: Prompt, catalog: Catalog): Promise<Signatures> {
  const { system, examples } = prompt.compiled;
  const isFixed = !system?.variables.length;
  // The template comes after the prefix, so leaving it out changes nothing and needs no variables.
  const compiled = { system: isFixed ? system : undefined, messages: fixedMessages(prompt), examples };
  // `groundingDrop` does not affect the prefix, and with it a prompt that cites is refused without documents.
  const own = prompt.definition.output;
  const output = own?.type === "object" ? { ...own, groundingDrop: false } : own;
  const call = { prompt: { ...prompt, compiled, requiredVariables: [] }, question: "?", output };
  const context = { provider: NO_PROVIDER, catalog };
  const withDocuments = await preview({ ...call, documents: [{ text: "?" }] }, context);
  const without = prompt.definition.untrusted ? withDocuments : await preview(call, context);
  return {
    prefixSignature: isFixed ? without.prefixSignature : null,
    prefixSignatureWithDocuments: isFixed ? withDocuments.prefixSignature : null,
  };
}
