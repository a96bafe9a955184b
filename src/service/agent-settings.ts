import type { Agent, AgentConfig, AgentUpdate } from "../contract/agents.ts";
import { HOSTED_FIELDS, refuseHostedFeatures, unsupported } from "../contract/hosted.ts";
import type { AgentSettings } from "../core/call.ts";
import { invalidField, PreambleError } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { DEFAULT_MODEL, findModel } from "../core/models/catalog.ts";
import { effortProblem } from "../core/models/effort.ts";
import type { Tool } from "../core/prompts/definition.ts";
import { assertSendable, checkTools } from "../core/prompts/tools.ts";
import { checkEncodable } from "../core/prompts/validate.ts";
import type { AgentRow } from "../store/agents.ts";
import { etagOf } from "../store/edits.ts";
import { toTimestamp } from "../store/page.ts";
import type { Settings } from "./settings.ts";

export function toAgentConfig(settings: AgentSettings): AgentConfig {
  const { instructions = "", model = DEFAULT_MODEL, effort = null, maxTokens = null, tools = [] } = settings;
  const { fallbackModels = [] } = settings;
  return { instructions, model, fallbackModels, effort, maxTokens, tools, ...HOSTED_FIELDS };
}

export function toAgent(row: AgentRow): Agent {
  return {
    id: row.id,
    tenantId: row.account_id,
    name: row.name,
    isDefault: Boolean(row.is_default),
    status: row.status,
    version: row.version,
    ...toAgentConfig(parseJson(row.settings)),
    userId: row.user_id,
    metadata: parseJson(row.metadata),
    etag: etagOf(row),
    createdAt: toTimestamp(row.created_at),
    updatedAt: toTimestamp(row.updated_at),
  };
}

export const NEW_AGENT: AgentSettings = { instructions: "", model: DEFAULT_MODEL };

/** The settings after a create or an update: an omitted field stays, and null resets it. */
export async function applyToAgent(
  before: AgentSettings,
  body: AgentUpdate,
  { catalog, limits }: Settings,
): Promise<AgentSettings> {
  refuseHostedFeatures(body);
  const {
    instructions = before.instructions ?? "",
    fallbackModels = before.fallbackModels,
    effort = before.effort,
    maxTokens = before.maxTokens,
  } = body;
  const model = body.model === null ? DEFAULT_MODEL : (body.model ?? before.model);
  const tools = body.tools ? await toolDefinitions(body.tools) : before.tools;

  if (instructions.length > limits.systemLength) {
    throw invalidField("/instructions", `Instructions are limited to ${limits.systemLength} characters.`);
  }
  if (body.model) assertInCatalog(body.model, catalog, "/model");
  for (const [index, id] of body.fallbackModels?.entries() ?? [])
    assertInCatalog(id, catalog, `/fallbackModels/${index}`);
  const chosen = findModel(model ?? DEFAULT_MODEL, catalog);
  if (maxTokens && maxTokens > chosen.maxOutput)
    throw invalidField("/maxTokens", `${chosen.id} writes at most ${chosen.maxOutput} tokens.`);
  const badEffort = effortProblem(effort, chosen);
  if (badEffort) throw invalidField("/effort", badEffort);
  return {
    instructions,
    model,
    fallbackModels: fallbackModels?.length ? [...new Set(fallbackModels)] : undefined,
    effort: effort ?? undefined,
    maxTokens: maxTokens ?? undefined,
    tools,
  };
}

function assertInCatalog(id: string, catalog: Settings["catalog"], param: string): void {
  if (catalog.has(id)) return;
  const message = `The catalog has no model "${id}". See GET /v1/models, or add it in PREAMBLE_MODELS.`;
  throw new PreambleError("model_not_found", message, { param });
}

async function toolDefinitions(tools: (Tool | string)[]): Promise<Tool[] | undefined> {
  const definitions = tools.map((tool, index) => {
    if (typeof tool === "string") {
      throw unsupported(
        "tools",
        `It runs no hosted tool such as "${tool.slice(0, 64)}". Give {name, inputSchema} and run it yourself.`,
      );
    }
    if (tools.findIndex((other) => typeof other !== "string" && other.name === tool.name) === index)
      return tool;
    throw invalidField(`/tools/${index}/name`, `Two tools are named "${tool.name}".`);
  });
  checkEncodable(definitions, ["tools"]);
  await checkTools(definitions);
  assertSendable(definitions);
  return definitions.length > 0 ? definitions : undefined;
}
