import { APIConnectionTimeoutError, APIError } from "@anthropic-ai/sdk/core/error";
import type { ErrorResponse } from "@anthropic-ai/sdk/resources/shared";
import { type ErrorCode, PreambleError } from "../core/errors.ts";

const BY_STATUS: Record<number, [ErrorCode, string]> = {
  401: ["provider_auth_failed", "The provider refused ANTHROPIC_API_KEY. Check or replace it."],
  402: ["provider_billing", "The provider account cannot pay. Check its billing."],
  404: ["model_not_found", "The provider does not know this model. It may be misspelt or retired."],
  429: ["provider_rate_limited", "The provider is limiting the rate of requests. Try again later."],
  504: ["provider_timeout", "The provider timed out. Try again."],
  529: ["provider_overloaded", "The provider is overloaded. Try again later."],
};

const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  timeout_error: 504,
  overloaded_error: 529,
};

/** An error that came with no status of its own, in a stream or a batch, as if it had been the whole response. */
export function faultOfBody(body: ErrorResponse, headers = new Headers()): APIError {
  return APIError.generate(STATUS_OF_TYPE[body.error.type] ?? 500, body, undefined, headers);
}

/** The provider's own `error` event, after a status of 200. */
export class StreamError extends Error {
  readonly body: ErrorResponse;
  readonly beforeOutput: boolean;

  constructor(body: ErrorResponse, beforeOutput: boolean) {
    super("The provider sent an error event.");
    this.body = body;
    this.beforeOutput = beforeOutput;
  }
}

export function isSpendLimit(error: APIError): boolean {
  // A limit that the organisation set itself is a plain 400, known only by its words.
  if (error.status === 400) return /(usage|spend) limit|credit balance/i.test(error.apiMessage ?? "");
  return error.errorCode?.endsWith("spend_limit_reached") ?? false;
}

/** A gateway's statuses for a server that took a request, and then dropped it (520) or stayed silent. */
const GIVEN_UP_BY_A_GATEWAY = [504, 520, 524];

/** The provider did not refuse such a request, and may have billed it. Its own errors have a type. */
export function isLostByGateway({ status = 0, type }: APIError): boolean {
  return GIVEN_UP_BY_A_GATEWAY.includes(status) && !type;
}

export function retryAfterMs({ headers }: APIError): number | undefined {
  const after = headers?.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers?.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}

/** Turns whatever a call to the provider threw into a `PreambleError`, which never holds the API key. */
export function translateFault(error: unknown, apiKey: string, signal?: AbortSignal): PreambleError {
  if (signal?.aborted) return new PreambleError("request_aborted", "The caller cancelled the request.");
  if (error instanceof PreambleError) return error;
  if (error instanceof StreamError) {
    const { code, message, details } = translateFault(faultOfBody(error.body), apiKey);
    return new PreambleError(code, message, { details: { ...details, beforeOutput: error.beforeOutput } });
  }
  if (error instanceof APIConnectionTimeoutError) {
    return new PreambleError("provider_timeout", "The provider did not begin to answer in time. Try again.");
  }
  if (!(error instanceof APIError) || error.status === undefined) {
    return new PreambleError("provider_error", "The provider could not be reached. Try again.", {
      cause: error,
    });
  }

  const raw = String(error.apiMessage ?? "");
  const said = raw.replaceAll(apiKey, "[key]").slice(0, 1000).replace(/\.$/, "");
  const wait = retryAfterMs(error);
  const details = {
    providerStatus: error.status,
    providerErrorType: error.type ?? undefined,
    providerRequestId: error.requestID ?? undefined,
    retryAfterSeconds: wait === undefined ? undefined : Math.ceil(wait / 1000),
  };
  const fault = (code: ErrorCode, message: string): PreambleError =>
    new PreambleError(code, message, { details });

  if (raw.includes("prompt is too long")) {
    const counted = /(\d+) tokens/.exec(raw.replaceAll(",", ""))?.[1];
    return new PreambleError("budget_exceeded", `The provider says: ${said}. Send less input.`, {
      details: { ...details, providerTokens: counted && Number(counted) },
    });
  }
  if (/bound to a different conversation|Invalid `(signature|data)` in `(redacted_)?thinking`/.test(raw)) {
    return new PreambleError("provider_rejected", `The provider refused the request: ${said}.`, {
      details: { ...details, staleThinking: true },
    });
  }
  if (isSpendLimit(error))
    return fault("provider_billing", "The provider account has reached its spend limit.");
  if (error.status === 403)
    return fault("provider_auth_failed", `The provider says: ${said || "forbidden"}. ${cureFor403(raw)}`);
  if (raw.includes("anthropic-workspace-id")) {
    const cure = "Set ANTHROPIC_WORKSPACE_ID to a workspace that ANTHROPIC_API_KEY may use.";
    return fault("provider_auth_failed", `The provider says: ${said}. ${cure}`);
  }
  const known = BY_STATUS[error.status];
  if (known) return fault(...known);
  return error.status < 500 && error.status !== 408 && error.status !== 409
    ? fault("provider_rejected", `The provider refused the request: ${said || error.status}.`)
    : fault("provider_error", `The provider failed with status ${error.status}. Try again.`);
}

/** A Worker runs near its caller, who may be in a country that the provider does not serve. Its words for that vary. */
function cureFor403(said: string): string {
  const region = "run the Worker where the provider serves: npm run deploy -- --region aws:us-east-1";
  return /region|countr|location|territor|request not allowed/i.test(said)
    ? `This call came from a region that it does not serve, so ${region}`
    : `Check the permissions of ANTHROPIC_API_KEY. If only callers in some countries get this, ${region}`;
}
