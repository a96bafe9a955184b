import type { Output } from "../output/spec.ts";

/**
 * What a call brought of its own, and so does not depend on the prompt for:
 * - `byId`: the prompt's id in place of its name
 * - `sources`: documents, or a session that may hold some
 * - `maxTokens`: its own limit
 * - `cite`: an output that replaces the prompt's cited fields
 */
export type CallTrait = "byId" | "sources" | "maxTokens" | "cite";

interface Body {
  promptId?: string;
  documents?: unknown[];
  maxTokens?: number;
  output?: Output;
}

/** Undefined for a call with no stored prompt. */
export function traitsOf(
  body: Body,
  promptId: string | undefined,
  inSession: boolean,
): CallTrait[] | undefined {
  if (promptId === undefined) return undefined;
  const { output } = body;
  const traits: [CallTrait, unknown][] = [
    ["byId", body.promptId?.startsWith(promptId)],
    ["sources", inSession || body.documents?.length],
    ["maxTokens", body.maxTokens],
    ["cite", output && (output.type === "text" || output.cite || output.groundingDrop === false)],
  ];
  return traits.flatMap(([trait, applies]) => (applies ? trait : []));
}
