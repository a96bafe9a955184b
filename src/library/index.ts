export { checkPrompt } from "../core/cache/check/check.ts";
export type { Finding } from "../core/cache/check/finding.ts";
export { CacheMemory } from "../core/cache/memory.ts";
export type { Call, Document } from "../core/call.ts";
export {
  type BudgetOptions,
  type BudgetReport,
  ContextBudget,
  type Part,
  type Section,
} from "../core/context/budget/budget.ts";
export { prefixSignature } from "../core/context/signature.ts";
export { estimateTokens } from "../core/context/tokens/estimate.ts";
export { truncateToTokens } from "../core/context/tokens/truncate.ts";
export { TRUST_INSTRUCTION, untrustedDocument } from "../core/context/trust/wrap.ts";
export { type ErrorCode, PreambleError } from "../core/errors.ts";
export { CATALOG, catalogWith, DEFAULT_MODEL, type Model } from "../core/models/catalog.ts";
export type { Usage } from "../core/models/cost.ts";
export type { GroundingReport } from "../core/output/grounding/report.ts";
export { verifyCitations } from "../core/output/grounding/verify.ts";
export type { Prompt } from "../core/prompts/prompt.ts";
export type { Provider, ProviderRequest, Reply } from "../core/provider.ts";
export type { ObjectResult, Preview, RunResult } from "../core/result.ts";
export { preview, type RunContext, run } from "../core/run.ts";
export { anthropicProvider, type ProviderOptions } from "../provider/anthropic.ts";
export { batchProvider } from "../provider/batch.ts";
export { type FilePrompt, PromptRegistry } from "./registry/registry.ts";
export { loadSchemaFile } from "./registry/schema-file.ts";
export type { RenderedPrompt } from "./registry/text.ts";
export { generateStructured, type StructuredCall } from "./structured.ts";
