import type { Prompt, PromptCreate, PromptUpdate } from "../../client/index.ts";
import type { PromptDefinition, PromptMessage, Syntax } from "../../core/prompts/definition.ts";
import { Drafts } from "../editor/drafts.ts";
import { editedFields } from "../editor/edits.ts";
import type { Edit } from "../editor/save-edit.ts";
import { json } from "../format.ts";
import { parseJsonField, parseNumber } from "../input.ts";
import { asEffort } from "../ui/pickers.tsx";
import { PRODUCTION } from "./label-badge.tsx";
import { type OutputDraft, outputDraftOf, outputOf } from "./output-draft.ts";

/** A prompt as its form holds it, where any field may be half typed. */
export interface Draft {
  name: string;
  description: string;
  tags: string;
  /** Null until it is typed in, since a new version does not take over the note of the one before. */
  note: string | null;
  agentId: string;
  system: string;
  template: string;
  messages: PromptMessage[];
  syntax: Syntax;
  untrusted: string[];
  constant: string[];
  includes: string;
  output: OutputDraft;
  examples: string;
  tools: string;
  model: string;
  fallbackModels: string[];
  effort: string;
  maxTokens: string;
}

function draftOf(prompt: Prompt | undefined): Draft {
  return {
    name: prompt?.name ?? "",
    description: prompt?.description ?? "",
    tags: prompt?.tags?.join("\n") ?? "",
    note: null,
    agentId: prompt?.agentId ?? "",
    system: prompt?.system ?? "",
    template: prompt?.template ?? "",
    messages: prompt?.messages ?? [],
    syntax: prompt?.syntax ?? "simple",
    untrusted: prompt?.untrusted ?? [],
    constant: prompt?.constant ?? [],
    includes: prompt?.includes?.join("\n") ?? "",
    output: outputDraftOf(prompt?.output),
    examples: json(prompt?.examples),
    tools: json(prompt?.tools),
    model: prompt?.model ?? "",
    fallbackModels: prompt?.fallbackModels ?? [],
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
    includes: linesOf(draft.includes),
    output: outputOf(draft.output),
    examples: parseJsonField("Examples", draft.examples, "/examples"),
    tools: parseJsonField("Tools", draft.tools, "/tools"),
    model: draft.model || undefined,
    fallbackModels: draft.fallbackModels,
    effort: asEffort(draft.effort),
    maxTokens: parseNumber("Max tokens", draft.maxTokens, "/maxTokens"),
  };
}

function linesOf(text: string): string[] {
  return text.split("\n").flatMap((line) => line.trim() || []);
}

export function creationOf(draft: Draft): PromptCreate {
  const { name, description, tags, note, agentId } = draft;
  return {
    name,
    description,
    tags: linesOf(tags),
    note: note ?? "",
    agentId: agentId || null,
    ...definitionOf(draft),
  };
}

/** In an update, a field that is left out stays, and null removes it. */
export function updateOf(draft: Draft): PromptUpdate {
  return Object.fromEntries(
    Object.entries(creationOf(draft)).map(([field, value]) => [field, value ?? null]),
  );
}

const OUTSIDE_DEFINITION = ["name", "description", "tags", "note", "agentId"];

export function makesVersion(prompt: Prompt, draft: Draft): boolean {
  return editedFields(draftOf(prompt), draft).some((field) => !OUTSIDE_DEFINITION.includes(field));
}

/** Whether a save would replace a note that someone else has written since the typing began. */
export function replacesTheirNote(
  { base, sent }: Edit<Prompt, Draft>,
  latest: Prompt,
  planned: Prompt,
): boolean {
  const { note = "", version } = latest;
  const known = [base?.note ?? "", sent?.note?.trim(), planned.note ?? ""];
  return planned.version === version && note !== "" && !known.includes(note);
}

/** Whether callers would notice the draft once it is saved: by its name, or because no label holds them. */
export function isLiveEdit(prompt: Prompt, draft: Draft): boolean {
  const isHeld = prompt.labels.some(({ name }) => name === PRODUCTION);
  return draft.name !== prompt.name || (!isHeld && makesVersion(prompt, draft));
}

export const drafts = new Drafts(draftOf, "prompts", (prompt) => prompt?.name ?? "the new prompt");
