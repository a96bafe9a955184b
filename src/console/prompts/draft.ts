import type { Prompt } from "../../client/index.ts";
import type { PromptDefinition, Syntax } from "../../core/prompts/definition.ts";
import { Drafts } from "../editor/drafts.ts";
import { json } from "../format.ts";
import { parseJsonField, parseNumber } from "../input.ts";
import { asEffort } from "../ui/pickers.tsx";

/** A prompt as its form holds it, where any field may be half typed. */
export interface Draft {
  name: string;
  agentId: string;
  system: string;
  template: string;
  /** Not edited here, but checked with the rest. */
  messages: PromptDefinition["messages"];
  syntax: Syntax;
  untrusted: string[];
  constant: string[];
  includes: string;
  output: string;
  examples: string;
  tools: string;
  model: string;
  fallbackModels: string;
  effort: string;
  maxTokens: string;
}

function draftOf(prompt: Prompt | undefined): Draft {
  return {
    name: prompt?.name ?? "",
    agentId: prompt?.agentId ?? "",
    system: prompt?.system ?? "",
    template: prompt?.template ?? "",
    messages: prompt?.messages,
    syntax: prompt?.syntax ?? "simple",
    untrusted: prompt?.untrusted ?? [],
    constant: prompt?.constant ?? [],
    includes: prompt?.includes?.join("\n") ?? "",
    output: json(prompt?.output),
    examples: json(prompt?.examples),
    tools: json(prompt?.tools),
    model: prompt?.model ?? "",
    fallbackModels: prompt?.fallbackModels?.join(", ") ?? "",
    effort: prompt?.effort ?? "",
    maxTokens: String(prompt?.maxTokens ?? ""),
  };
}

export function definitionOf(draft: Draft): PromptDefinition {
  return {
    system: draft.system.trim() || undefined,
    template: draft.template.trim() || undefined,
    messages: draft.messages,
    syntax: draft.syntax,
    untrusted: draft.untrusted,
    constant: draft.constant,
    includes: draft.includes.split("\n").flatMap((line) => line.trim() || []),
    output: parseJsonField("Output", draft.output),
    examples: parseJsonField("Examples", draft.examples),
    tools: parseJsonField("Tools", draft.tools),
    model: draft.model || undefined,
    fallbackModels: draft.fallbackModels.split(/[\s,]+/).filter(Boolean),
    effort: asEffort(draft.effort),
    maxTokens: parseNumber("Max tokens", draft.maxTokens),
  };
}

export const drafts = new Drafts(draftOf);
