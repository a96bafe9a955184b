import { PreambleError } from "../errors.ts";
import { costNano, NO_USAGE, totalInput, US_REGION_FACTOR, type Usage } from "../models/cost.ts";
import type { ModelRequest } from "../request/request.ts";
import { ESTIMATE_MARGIN, type OutputEstimate } from "../spend/output-estimate.ts";
import { hasSeveralPasses, type Sizing, worstCaseNano } from "../spend/worst-case.ts";
import type { Attempt } from "./attempt.ts";

const GIVEN_UP = new Set(["request_aborted", "provider_timeout", "provider_stream_failed"]);

export interface Interruption {
  request: ModelRequest;
  attempt: Attempt;
  output: OutputEstimate;
  error: unknown;
  now: number;
  priceFactor?: number;
}

/** Whether a request that failed with no answer may be billed. One that the provider refused is not. */
export function mayBeRunning(error: unknown): boolean {
  return error instanceof PreambleError && GIVEN_UP.has(error.code) && !error.details?.providerStatus;
}

/** What an attempt that was cut off cost beyond what the provider had reported, erring high. */
export function estimateUnreported(cut: Interruption, reserved: Sizing | undefined): number | undefined {
  const { request, attempt, output, error, now, priceFactor = 1 } = cut;
  if (error instanceof PreambleError && error.details?.beforeOutput) return undefined;
  const { model, bounds } = request;
  const isInputKnown = totalInput(attempt.usage) > 0;
  const input = isInputKnown ? attempt.usage : estimateInput(request, attempt);
  const outputTokens = Math.max(attempt.usage.outputTokens, output.tokens(model, bounds.maxTokens, now));
  const [estimated, reported] = [costNano({ ...input, outputTokens }, model), costNano(attempt.usage, model)];
  if (estimated === null || reported === null) return undefined;

  // The ratio carries over what the report said of the region.
  const factor = attempt.costNano && reported ? attempt.costNano / reported : priceFactor * US_REGION_FACTOR;
  const nano = Math.round((estimated - reported) * Math.min(factor, US_REGION_FACTOR));
  if (!reserved) return nano;

  // A limit must hold whatever was not reported: how many passes had run, or how large the input was.
  const rest = Math.max(0, worstCaseNano(reserved) - (attempt.costNano ?? 0));
  if (hasSeveralPasses(reserved.factors)) return rest;
  return Math.min(rest, isInputKnown ? nano : worstCaseNano({ ...reserved, maxTokens: outputTokens }));
}

function estimateInput({ prefixes }: ModelRequest, { markers }: Attempt): Usage {
  const tokens = Math.ceil((prefixes.at(-1)?.end ?? 0) * ESTIMATE_MARGIN);
  if (markers.some(({ ttl }) => ttl === "1h")) return { ...NO_USAGE, cacheWrite1hTokens: tokens };
  return { ...NO_USAGE, [markers.length > 0 ? "cacheWrite5mTokens" : "inputTokens"]: tokens };
}
