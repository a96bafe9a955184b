import type { GenerationRequest, PromptVersion } from "../../client/index.ts";
import { inputError, parseJsonField, parseNumber } from "../input.ts";
import { Store } from "../store.ts";

export interface Value {
  text: string;
  isJson: boolean;
}

export interface InputDocument {
  /** Also its `id` in the request. */
  name: string;
  text: string;
  pasted: boolean;
}

export interface Inputs {
  variables: ReadonlyMap<string, Value>;
  question: string;
  documents: InputDocument[];
  window: string;
  maxTokens: string;
  cache: string;
}

export const inputs = new Store<Inputs>({
  variables: new Map(),
  question: "",
  documents: [],
  window: "",
  maxTokens: "",
  cache: "",
});

export function changeInputs(change: Partial<Inputs>): void {
  inputs.set({ ...inputs.value, ...change });
}

/** What one column of the playground runs. With no version, the question goes as a literal message. */
export interface TrialSetup {
  version: PromptVersion | undefined;
  agentId: string;
}

export function keyOf({ version, agentId }: TrialSetup): string {
  return `${agentId} ${version?.promptId} ${version?.version}`;
}

export function takesQuestion({ version }: TrialSetup): boolean {
  return version?.definition.template === undefined;
}

const CACHE_CHOICES = new Map<string, GenerationRequest["cache"]>([
  ["off", false],
  ["5m", { ttl: "5m" }],
  ["1h", { ttl: "1h" }],
  ["documents", { documents: true }],
]);

export function requestFor(setup: TrialSetup, given: Inputs): GenerationRequest {
  const { version, agentId } = setup;
  if (takesQuestion(setup) && !given.question.trim()) throw inputError("Write a message to send.");
  const shared = {
    agentId,
    documents: given.documents.filter(({ text }) => text).map(({ name, text }) => ({ id: name, text })),
    budget: { window: parseNumber("Window", given.window) },
    maxTokens: parseNumber("Max tokens", given.maxTokens),
    cache: CACHE_CHOICES.get(given.cache),
  };
  if (!version) return { ...shared, prompt: given.question };
  return {
    ...shared,
    promptId: `${version.promptId}@v${version.version}`,
    variables: variablesFor(version, given),
    question: takesQuestion(setup) ? given.question : undefined,
  };
}

/** The variables that this version uses. An empty box is left out, so that a default applies or the API asks for it. */
function variablesFor({ variables, definition }: PromptVersion, given: Inputs): Record<string, unknown> {
  const entries = variables.flatMap((name): [string, unknown][] => {
    const value = given.variables.get(name);
    if (!value?.text) return [];
    return [
      [name, value.isJson && definition.syntax === "jinja" ? parseJsonField(name, value.text) : value.text],
    ];
  });
  return Object.fromEntries(entries);
}
