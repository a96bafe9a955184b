import type { Call, Setup, ToolOutcome } from "../call.ts";
import type { ReadDocument } from "../documents/document.ts";
import { readDocuments } from "../documents/read-documents.ts";
import { invalidField, PreambleError } from "../errors.ts";
import { type Catalog, DEFAULT_MODEL, findModel, type Model } from "../models/catalog.ts";
import { effortProblem } from "../models/effort.ts";
import type { CompiledOutput } from "../output/compile.ts";
import { type ObjectOutput, resolveOutput } from "../output/spec.ts";
import type { Prompt } from "../prompts/prompt.ts";
import { type Rendered, type RenderedText, render } from "../prompts/render.ts";
import type { HistoryTurn } from "../request/block.ts";

const DEFAULT_MAX_TOKENS = 16_000;

/** A call with every setting decided and every template rendered, before it is fitted. */
export interface Draft {
  call: Call;
  setup: Setup;
  model: Model;
  fallbacks: Model[];
  maxTokens: number;
  window: number;
  output: CompiledOutput | undefined;
  /** The answer is text with the provider's citations. */
  cites: boolean;
  documents: ReadDocument[];
  input: RenderedText & { name: "template" | "question" };
  toolOutcomes: ToolOutcome[];
  /** The history with its tool loop still open, when this turn returns the results. */
  loop: HistoryTurn[] | undefined;
}

const NOTHING: RenderedText = { head: "", rest: [], variables: [] };

/** Decides the settings and renders the templates. The call's setting beats the prompt's, which beats the agent's. */
export async function renderDraft(call: Call, catalog: Catalog | undefined, tag?: string): Promise<Draft> {
  const { setup: fixed, toolOutcomes = [], loop } = call.conversation ?? {};
  if (!call.prompt && call.variables) throw invalidField("/variables", "Variables need a stored prompt.");
  const prompt = call.prompt && fixed ? templateOnly(call.prompt) : call.prompt;
  const rendered = prompt ? render(prompt, call.variables ?? {}) : { examples: "" };
  const setup = fixed ?? setupOf(call, rendered);
  const model = findModel(setup.model, catalog);
  const badEffort = effortProblem(setup.effort, model);
  if (badEffort) throw invalidField("/effort", badEffort);
  const output = resolveOutput(call.output, setup.output);

  return {
    call,
    setup,
    model,
    fallbacks: fallbacksOf(call, setup).map((id) => findModel(id, catalog)),
    maxTokens: outputReserve(call.maxTokens ?? setup.maxTokens, model),
    window: windowOf(call.budget?.window, model),
    output: output?.type === "object" ? await compiled(output, call) : undefined,
    cites: output?.type === "text" && output.cite === true,
    documents: await readDocuments(call.documents ?? [], tag),
    input: inputOf(rendered.template, call.question),
    toolOutcomes,
    loop,
  };
}

async function compiled(output: ObjectOutput, call: Call): Promise<CompiledOutput> {
  const { compileOutput } = await import("../output/compile.ts");
  try {
    return await compileOutput(output, call.refine ?? (call.output ? undefined : call.prompt?.refine));
  } catch (error) {
    if (!(error instanceof PreambleError) || !error.param || call.output?.type !== "object") throw error;
    const [, , key] = error.param.split("/");
    if ((key !== "cite" && key !== "rules") || call.output[key]) throw error;
    const problem = error.message.replace(`${error.param}: `, "");
    throw invalidField(
      error.param,
      `The prompt's "${key}" does not fit this schema. ${problem} Or give your own "${key}", which may be [].`,
    );
  }
}

/** The variables of the system text and the turns may still be sent, but are no longer needed. */
function templateOnly(prompt: Prompt): Prompt {
  const { template } = prompt.compiled;
  const required = template?.variables.filter((variable) => variable.required) ?? [];
  return {
    ...prompt,
    requiredVariables: required.map((variable) => variable.name),
    compiled: { template, examples: "" },
  };
}

export function modelIdOf({ model, prompt, agent }: Call): string {
  return model ?? prompt?.definition.model ?? agent?.model ?? DEFAULT_MODEL;
}

export function fallbacksOf({ prompt, agent }: Call, setup?: Setup): string[] {
  return prompt?.definition.fallbackModels ?? setup?.fallbackModels ?? agent?.fallbackModels ?? [];
}

/** The same call for a fallback, within that model's limits. */
export function withModel(draft: Draft, model: Model): Draft {
  const maxTokens = Math.min(draft.maxTokens, model.maxOutput);
  return { ...draft, model, maxTokens, window: Math.min(draft.window, model.window) };
}

function setupOf(call: Call, { system = NOTHING, messages, examples }: Rendered): Setup {
  const { agent = {}, prompt } = call;
  const tools = [...(agent.tools ?? []), ...(prompt?.definition.tools ?? [])];
  return {
    model: modelIdOf(call),
    fallbackModels: prompt?.definition.fallbackModels,
    effort: prompt?.definition.effort ?? agent.effort,
    tools: [...new Map(tools.map((tool) => [tool.name, tool])).values()],
    instructions: agent.instructions ?? "",
    included: prompt?.included ?? [],
    system: { head: system.head, rest: system.rest.join(""), variables: system.variables },
    examples,
    messages,
    maxTokens: prompt?.definition.maxTokens ?? agent.maxTokens,
    output: prompt?.definition.output,
  };
}

export function outputReserve(maxTokens: number | undefined, model: Model): number {
  if (maxTokens === undefined) return Math.min(DEFAULT_MAX_TOKENS, model.maxOutput);
  if (maxTokens <= model.maxOutput) return maxTokens;
  throw invalidField("/maxTokens", `${model.id} writes at most ${model.maxOutput} tokens, not ${maxTokens}.`);
}

function windowOf(window: number | undefined, model: Model): number {
  if (window === undefined || window <= model.window) return window ?? model.window;
  throw invalidField("/budget/window", `The window of ${model.id} is ${model.window} tokens, not ${window}.`);
}

function inputOf(template: RenderedText | undefined, question: string | undefined): Draft["input"] {
  if (!template) return { ...NOTHING, name: "question", rest: [question ?? ""] };
  if (question === undefined) return { ...template, name: "template" };
  throw invalidField("/question", "This prompt has a template, so it takes variables and no question.");
}
