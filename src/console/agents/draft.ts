import type { Agent, AgentCreate } from "../../client/index.ts";
import { Drafts } from "../editor/drafts.ts";
import { type Parts, settingsText } from "../editor/parts-diff.tsx";
import { json } from "../format.ts";
import { parseJsonField, parseNumber } from "../input.ts";
import { asEffort } from "../ui/pickers.tsx";

export type TextName = "name" | "instructions" | "tools" | "model" | "effort" | "maxTokens";

/** An agent as its form holds it, where any field may be half typed. */
export type Draft = Record<TextName, string> & { fallbackModels: string[] };

function draftOf(agent: Agent | undefined): Draft {
  return {
    name: agent?.name ?? "",
    instructions: agent?.instructions ?? "",
    tools: agent?.tools.length ? json(agent.tools) : "",
    model: agent?.model ?? "",
    fallbackModels: agent?.fallbackModels ?? [],
    effort: agent?.effort ?? "",
    maxTokens: String(agent?.maxTokens ?? ""),
  };
}

export function bodyOf({ tools, model, effort, maxTokens, ...asTyped }: Draft): AgentCreate {
  return {
    ...asTyped,
    tools: parseJsonField("Tools", tools, "/tools") ?? [],
    model: model || null,
    effort: asEffort(effort) ?? null,
    maxTokens: parseNumber("Max tokens", maxTokens, "/maxTokens") ?? null,
  };
}

export function partsOf(agent: Agent): Parts {
  const { name, instructions, tools, fallbackModels } = draftOf(agent);
  const { model, effort, maxTokens } = agent;
  return {
    Instructions: instructions,
    Tools: tools,
    Settings: settingsText({ name, model, fallbackModels, effort, maxTokens }),
  };
}

export const drafts = new Drafts(draftOf, "agents", (agent) => agent?.name ?? "the new agent");
