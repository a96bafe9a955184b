import type { Catalog } from "../../core/models/catalog.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { preview } from "../../core/run.ts";
import { NO_PROVIDER } from "../../provider/anthropic.ts";

export interface Signatures {
  /** Null when the system text has a variable, as the signature then follows its value. */
  prefixSignature: string | null;
  /** With documents, the trust instruction is part of the prefix. */
  prefixSignatureWithDocuments: string | null;
}

/** What a run with no agent instructions reports. It comes from the pipeline itself, so the two cannot differ. */
export async function signaturesOf(prompt: Prompt, catalog: Catalog): Promise<Signatures> {
  const { system, examples } = prompt.compiled;
  const isFixed = !system?.variables.length;
  // The template comes after the prefix, so leaving it out changes nothing and needs no variables.
  const compiled = { system: isFixed ? system : undefined, examples };
  // Not part of the prefix either, and with it a prompt that cites would be refused for having no documents.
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
