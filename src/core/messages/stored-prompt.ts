import type { Call } from "../call.ts";
import { ContextBudget } from "../compose/budget/budget.ts";
import { type Draft, renderDraft } from "../compose/draft.ts";
import { fit } from "../compose/fit.ts";
import { invalidField, type PreambleError } from "../errors.ts";
import type { Catalog } from "../models/catalog.ts";
import { nearestEffort } from "../models/effort.ts";
import type { Prompt } from "../prompts/prompt.ts";
import type { ProviderRequest } from "../provider.ts";
import { toBody } from "../request/request.ts";
import type { MessagesBody } from "./body.ts";
import type { Edit } from "./edits.ts";
import { fillIn } from "./prepend.ts";

/** What a stored prompt adds to a caller's body. */
export interface PromptParts extends Required<Pick<ProviderRequest, "tools" | "system" | "messages">> {
  /** They fill in the settings that the body leaves out. */
  settings: Edit[];
  outputFields: string[];
}

/** This route never trims. A request that is too long is the provider's to refuse. */
const UNLIMITED = new ContextBudget({ window: Number.MAX_SAFE_INTEGER, outputReserve: 0, safetyMargin: 0 });

export async function promptParts(
  body: MessagesBody,
  { prompt, variables, agent }: Call & { prompt: Prompt },
  { catalog, generates }: { catalog?: Catalog; generates: boolean },
): Promise<PromptParts> {
  assertHonoured(prompt);
  const config = body.get("output_config");
  const hasOwnFormat = body.get("output_format") ?? (config && body.get("format", config));
  // The prompt's limit and effort are left out here, because they need not suit a model that the body names.
  const { maxTokens, effort, ...definition } = prompt.definition;
  const call: Call = {
    prompt: { ...prompt, definition },
    variables,
    model: body.text("model") ?? definition.model ?? agent?.model,
    output: hasOwnFormat ? { type: "text" } : undefined,
  };
  const draft = await renderDraft(call, catalog);
  const { model, output } = draft;
  if (output && (!output.format || output.envelope.wrapped)) throw notHonoured(prompt, "schema");

  const { blocks } = await fit(draft, { formatTokens: 0, tag: undefined, repairs: [] }, UNLIMITED);
  const { tools = [], system = [], messages } = toBody({ model, blocks, bounds: { maxTokens: 0 } }, []);
  const ownTools = new Set(body.get("tools")?.items?.map((tool) => body.text("name", tool)));
  const limit = generates ? Math.min(maxTokens ?? draft.maxTokens, model.maxOutput) : undefined;
  return {
    tools: tools.filter(({ name }) => !ownTools.has(name)),
    system,
    messages: opensWithSummary(body) ? [] : messages,
    settings: [
      ...Object.entries({ model: model.id, max_tokens: limit }).flatMap(([key, value]) =>
        value === undefined || body.get(key) ? [] : fillIn(body.root, key, value),
      ),
      ...outputConfig(body, draft, nearestEffort(effort, model)),
    ],
    outputFields: output?.fields ?? [],
  };
}

/** A compaction block stands for all that came before it, the template included, and the provider wants it first. */
function opensWithSummary(body: MessagesBody): boolean {
  const message = body.get("messages")?.items?.[0];
  const block = message && body.get("content", message)?.items?.[0];
  return block !== undefined && body.text("type", block) === "compaction";
}

function outputConfig(body: MessagesBody, { output }: Draft, effort: string | undefined): Edit[] {
  const format = output && { type: "json_schema", schema: output.format };
  const config = body.get("output_config");
  const missing = Object.entries({ effort, format }).filter(
    ([key, value]) => value && !(config && body.get(key, config)),
  );
  if (missing.length === 0) return [];
  if (!config?.members?.length) return [fillIn(body.root, "output_config", Object.fromEntries(missing))];
  return missing.map(([key, value]) => fillIn(config, key, value));
}

function assertHonoured(prompt: Prompt): void {
  const { output } = prompt.definition;
  if (output?.type !== "object") return;
  if (output.rules) throw notHonoured(prompt, "rules");
  if (output.cite) throw notHonoured(prompt, "cite");
}

function notHonoured({ ref }: Prompt, field: "rules" | "cite" | "schema"): PreambleError {
  const what = field === "schema" ? 'a "schema" that the provider cannot enforce as it stands' : `"${field}"`;
  return invalidField(
    "/preamble/promptId",
    `"${ref}" has ${what}. This route returns the provider's reply unchanged, so it cannot honour that. Run the prompt through POST /v1/agents/{id}/generation.`,
  );
}
