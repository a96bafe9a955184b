import { MAX_BODY_BYTES } from "../../contract/common.ts";
import type { AgentSettings } from "../../core/call.ts";
import { ERRORS, type ErrorCode, PreambleError } from "../../core/errors.ts";
import { BATCH_PRICE_FACTOR } from "../../core/messages/batch.ts";
import type { RunContext } from "../../core/run.ts";
import type { Target } from "../../eval/target/target.ts";
import { anthropicProvider, type ProviderOptions } from "../../provider/anthropic.ts";
import { BatchApi, responseIn } from "../../provider/batch-api.ts";
import { translateFault } from "../../provider/faults.ts";
import { providerOptions } from "../call/open-target.ts";
import { catalogOf } from "../catalog.ts";
import { addressOf, connect } from "../deployment.ts";
import type { TargetOptions } from "../options.ts";
import { readSettings } from "../settings.ts";

/** Where batches go. The pipeline runs in this process either way, so a deployment only passes them on and records them. */
export interface Endpoint {
  api: BatchApi;
  /** Saved answers and open batches are reused only by a run whose endpoint has the same identity. */
  identity: unknown;
  context: RunContext;
  agent?: AgentSettings;
  maxRequestBytes: number;
  explain(error: unknown): PreambleError;
}

const PROVIDERS_MAX_BYTES = 32_000_000;
/** Room for the id and the JSON that a batch puts around each request. */
const ENVELOPE_BYTES = 1000;

export async function openEndpoint(
  { url, agent: agentId = "default" }: TargetOptions,
  { simulated }: Target,
): Promise<Endpoint> {
  const settings = await readSettings();
  const options: ProviderOptions =
    url === undefined
      ? await providerOptions(settings)
      : { ...(await addressOf(url)), simulated, headers: { "Preamble-Agent": agentId } };
  const provider = { ...anthropicProvider(options), priceFactor: BATCH_PRICE_FACTOR };
  return {
    api: new BatchApi(options),
    identity: [options.baseUrl, simulated],
    context: { provider, catalog: catalogOf(settings) },
    agent: url === undefined ? undefined : await agentOf(url, agentId),
    maxRequestBytes: url === undefined ? PROVIDERS_MAX_BYTES : MAX_BODY_BYTES - ENVELOPE_BYTES,
    explain(error) {
      const { code, message = "" } = responseIn(error);
      return url !== undefined && isErrorCode(code)
        ? new PreambleError(code, message)
        : translateFault(error, options.apiKey);
    },
  };
}

function isErrorCode(code = ""): code is ErrorCode {
  return Object.hasOwn(ERRORS, code);
}

async function agentOf(url: string | true, id: string): Promise<AgentSettings> {
  const { instructions, model, fallbackModels, effort, maxTokens, tools } = await (
    await connect(url)
  ).agents.get(id);
  return {
    instructions,
    model,
    fallbackModels,
    effort: effort ?? undefined,
    maxTokens: maxTokens ?? undefined,
    tools,
  };
}
