import { invalid } from "../failure.ts";
import type { SimulatedModel } from "../models.ts";
import type { Dialect } from "./http.ts";
import { checkToolSchema } from "./tool-rules.ts";
import type { CountRequest, MessageRequest } from "./wire.ts";

export function thinkingMode({ thinking }: CountRequest, model: SimulatedModel): string {
  return thinking?.type ?? (model.generation >= 50 ? "adaptive" : "disabled");
}

export function thinks(request: CountRequest, model: SimulatedModel): boolean {
  return ["adaptive", "enabled"].includes(thinkingMode(request, model));
}

function forcesTool({ tool_choice }: CountRequest): boolean {
  return tool_choice.type === "any" || tool_choice.type === "tool";
}

/** The rules that hold for counting tokens as well as for a message. */
export function checkParameters(request: CountRequest, model: SimulatedModel): void {
  checkEffort(request, model);
  checkThinking(request, model);
  checkTools(request, model);
}

function checkEffort({ output_config: { effort } }: CountRequest, model: SimulatedModel): void {
  if (!effort) return;
  if (!model.defaultEffort)
    throw invalid("output_config.effort: This model does not support the effort parameter.");
  if ((effort === "xhigh" && model.generation < 47) || (effort === "max" && model.generation < 46)) {
    throw invalid(`output_config.effort: This model does not support effort level '${effort}'.`);
  }
}

function checkThinking({ thinking, output_config: { effort } }: CountRequest, model: SimulatedModel): void {
  if (!thinking) return;
  const mustThink = model.thinksAtTopEffort && (effort === "xhigh" || effort === "max");
  const supported = {
    adaptive: model.generation >= 46,
    enabled: model.generation < 47,
    disabled: model.thinkingOff === "disabled" && !mustThink,
    between_tools: model.thinkingOff === "between_tools",
  };
  if (!supported[thinking.type]) {
    throw invalid(`thinking.type: "${thinking.type}" is not supported for this model at this effort.`);
  }
}

function checkTools(request: CountRequest, model: SimulatedModel): void {
  const { tools, tool_choice } = request;
  const names = new Set(tools.map((tool) => tool.name));
  if (names.size < tools.length) throw invalid("tools: Tool names must be unique.");
  for (const [index, { input_schema }] of tools.entries()) {
    checkToolSchema(input_schema, `tools.${index}.input_schema`);
  }
  if (!forcesTool(request)) return;
  if (!model.forcedToolChoice || request.thinking?.type === "enabled") {
    throw invalid(
      `tool_choice: type "${tool_choice.type}" is not supported with this model and thinking mode.`,
    );
  }
  if (tool_choice.type === "tool" ? !names.has(tool_choice.name) : names.size === 0) {
    throw invalid("tool_choice: The tool it asks for is not in `tools`.");
  }
}

export function checkGeneration(request: MessageRequest, model: SimulatedModel, dialect: Dialect): void {
  const { max_tokens, thinking } = request;
  for (const field of ["temperature", "top_p", "top_k"] as const) {
    const value = request[field];
    const isDefault = field !== "top_k" && value === 1;
    if (value !== undefined && (dialect.currentVersion || (model.generation >= 47 && !isDefault))) {
      throw invalid(`${field}: Sampling parameters are not supported.`);
    }
  }
  if (request.inference_geo && model.generation < 46)
    throw invalid("inference_geo: not supported for this model.");
  if (thinking?.block_binding && !dialect.betas.includes("thinking-binding-controls-2026-08-01"))
    throw invalid("thinking.block_binding: Extra inputs are not permitted");
  if (max_tokens > model.maxOutput) {
    throw invalid(
      `max_tokens: ${max_tokens} > ${model.maxOutput}, which is the maximum allowed number of output tokens for ${request.model}`,
    );
  }
  if (thinking?.type === "enabled" && thinking.budget_tokens >= max_tokens) {
    throw invalid("max_tokens: must be greater than `thinking.budget_tokens`.");
  }
  if (max_tokens === 0 && (request.stream || forcesTool(request) || request.output_config.format)) {
    throw invalid("max_tokens: 0 cannot be used with streaming, a forced tool_choice or an output format.");
  }
}
