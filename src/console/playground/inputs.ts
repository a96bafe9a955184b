import type { GenerationRequest, PromptVersion } from "../../client/index.ts";
import { type InputDocument, toSend } from "../documents/read-files.ts";
import { inputError, parseJsonField, parseNumber } from "../input.ts";
import { TabStore } from "../tab-store.ts";

export interface Variable {
  name: string;
  text: string;
  isJson: boolean;
}

export interface Inputs {
  variables: Variable[];
  question: string;
  documents: InputDocument[];
  /** Those that the browser had no room to keep through a reload, until the next run. */
  lostDocuments?: string[];
  /** Whether a text answer quotes its documents. Absent until the user has chosen. */
  quotes?: boolean;
  window: string;
  safetyMargin: string;
  maxTokens: string;
  /** The request's `cache` and `output`, as JSON. */
  cache: string;
  output: string;
}

export const NO_INPUTS: Inputs = {
  variables: [],
  question: "",
  documents: [],
  window: "",
  safetyMargin: "",
  maxTokens: "",
  cache: "",
  output: "",
};

export const inputs = new TabStore<Inputs>("playground", NO_INPUTS, { toKept: keptInputs });

export function keptInputs(given: Inputs, withDocuments: boolean): Inputs {
  if (withDocuments || given.documents.length === 0) return given;
  return { ...given, documents: [], lostDocuments: given.documents.map(({ id }) => id) };
}

export function changeInputs(change: Partial<Inputs>): void {
  inputs.set({ ...inputs.value, ...change });
}

/** Documents are compared by identity, since this runs on every keystroke and they may be megabytes. */
export function isSameInputs(
  { documents, ...one }: Inputs,
  { documents: others, ...other }: Inputs,
): boolean {
  return (
    documents.length === others.length &&
    documents.every((document, index) => document === others[index]) &&
    JSON.stringify(one) === JSON.stringify(other)
  );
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

/** False when there is nothing to quote, or when the prompt or the request settles it. */
export function mayAskForQuotes({ version }: TrialSetup, given: Inputs): boolean {
  const own = version?.definition.output;
  return given.documents.length > 0 && !given.output.trim() && own?.type !== "object" && !own?.cite;
}

/** Unless the user says otherwise, a stored prompt runs as it does for its callers. */
export function asksForQuotes(setup: TrialSetup, given: Inputs): boolean {
  return mayAskForQuotes(setup, given) && (given.quotes ?? !setup.version);
}

export function requestFor(setup: TrialSetup, given: Inputs): GenerationRequest {
  const { version, agentId } = setup;
  const question = takesQuestion(setup) && given.question.trim() ? given.question : undefined;
  const shared: GenerationRequest = {
    agentId,
    documents: toSend(given.documents),
    output: asksForQuotes(setup, given)
      ? { type: "text", cite: true }
      : parseJsonField("Output", given.output),
    budget: {
      window: parseNumber("Window", given.window),
      safetyMargin: parseNumber("Safety margin", given.safetyMargin),
    },
    maxTokens: parseNumber("Max tokens", given.maxTokens),
    cache: parseJsonField("Cache", given.cache),
  };
  // To a stored prompt, documents alone are something to answer.
  if (takesQuestion(setup) && !question && !(version && shared.documents?.length))
    throw inputError("Write a message to send.");
  if (!version) return { ...shared, prompt: question };
  const promptId = `${version.promptId}@v${version.version}`;
  return { ...shared, promptId, variables: variablesFor(version, given), question };
}

/** The variables that this version uses. An empty box is left out, so that a default applies or the API asks for it. */
export function variablesFor({ variables: used }: PromptVersion, given: Inputs): Record<string, unknown> {
  const filled = given.variables.filter(({ name, text }) => text && used.includes(name));
  return Object.fromEntries(
    filled.map(({ name, text, isJson }) => [name, isJson ? parseJsonField(name, text) : text]),
  );
}
