export { CacheMemory } from "../core/cache/memory.ts";
export type { Call, Document } from "../core/call.ts";
export { checkPrompt } from "../core/check/check.ts";
export type { Finding } from "../core/check/finding.ts";
export {
  type BudgetOptions,
  type BudgetReport,
  ContextBudget,
  type Part,
  type Section,
} from "../core/compose/budget/budget.ts";
export { TRUST_INSTRUCTION, untrustedDocument } from "../core/compose/trust/wrap.ts";
export { type ErrorCode, PreambleError } from "../core/errors.ts";
export type { GroundingReport } from "../core/grounding/report.ts";
export { verifyCitations } from "../core/grounding/verify.ts";
export { LargeInteger, parseJson } from "../core/lib/json-exact.ts";
export { CATALOG, catalogWith, DEFAULT_MODEL, type Model } from "../core/models/catalog.ts";
export type { Usage } from "../core/models/cost.ts";
export { estimateTokens } from "../core/models/tokens/estimate.ts";
export { truncateToTokens } from "../core/models/tokens/truncate.ts";
export type { Prompt } from "../core/prompts/prompt.ts";
export type { Provider, ProviderRequest, Reply } from "../core/provider.ts";
export { prefixSignature } from "../core/request/signature.ts";
export type { ObjectResult, Preview, RunResult } from "../core/result/result.ts";
export type { RunContext } from "../core/run.ts";
export { anthropicProvider, type ProviderOptions } from "../provider/anthropic.ts";
export { batchProvider } from "../provider/batch.ts";
export { type CachingFetchOptions, cachingFetch } from "./caching-fetch.ts";
export { type FilePrompt, PromptRegistry } from "./registry/registry.ts";
export { loadSchemaFile } from "./registry/schema-file.ts";
export type { RenderedPrompt } from "./registry/text.ts";
export { preview, run } from "./run.ts";
export { generateStructured, type StructuredCall } from "./structured.ts";
