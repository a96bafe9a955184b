import type { Prompt } from "../../client/index.ts";
import type { PromptDefinition } from "../../core/prompts/definition.ts";
import { type Parts, settingsText } from "../editor/parts-diff.tsx";
import { json } from "../format.ts";

type Definition = Omit<PromptDefinition, "template"> & { template?: string | null };

export function partsOf(definition: Definition): Parts {
  const { system = "", messages = [], template, output, examples, tools } = definition;
  const { constant, effort, fallbackModels, includes, maxTokens, model, syntax, untrusted } = definition;
  return {
    System: system,
    Turns: messages.map(({ role, text }) => `<!-- ${role} -->\n${text}`).join("\n\n"),
    Template: template ?? "",
    Output: json(output),
    Examples: json(examples),
    Tools: json(tools),
    Settings: settingsText({
      constant,
      effort,
      fallbackModels,
      includes,
      maxTokens,
      model,
      syntax,
      untrusted,
    }),
  };
}

/** A note belongs to one version, so it is left out where the two sides may be different ones. */
export function partsOfPrompt(prompt: Prompt, withNote: boolean): Parts {
  const { name, description, tags, agentId } = prompt;
  const note = withNote ? prompt.note : undefined;
  return { Details: settingsText({ name, description, tags, agentId, note }), ...partsOf(prompt) };
}
