import { APIConnectionTimeoutError, APIError } from "@anthropic-ai/sdk/core/error";
import { type ErrorCode, PreambleError } from "../core/errors.ts";

const BY_STATUS: Record<number, [ErrorCode, string]> = {
  401: ["provider_auth_failed", "The provider refused ANTHROPIC_API_KEY. Check or replace it."],
  402: ["provider_billing", "The provider account cannot pay. Check its billing."],
  403: [
    "provider_auth_failed",
    "The provider does not let ANTHROPIC_API_KEY do this. Check its permissions.",
  ],
  404: ["model_not_found", "The provider does not know this model. It may be misspelt or retired."],
  429: ["provider_rate_limited", "The provider is limiting the rate of requests. Try again later."],
  504: ["provider_timeout", "The provider timed out. Try again."],
  529: ["provider_overloaded", "The provider is overloaded. Try again later."],
};

export function isSpendLimit(error: APIError): boolean {
  // A limit that the organisation set itself is a plain 400, known only by its words.
  if (error.status === 400) return /(usage|spend) limit|credit balance/i.test(error.apiMessage ?? "");
  return error.errorCode?.endsWith("spend_limit_reached") ?? false;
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
  if (error instanceof APIConnectionTimeoutError) {
    return new PreambleError("provider_timeout", "The provider did not begin to answer in time. Try again.");
  }
  if (!(error instanceof APIError) || error.status === undefined) {
    return new PreambleError("provider_error", "The provider could not be reached. Try again.", {
      cause: error,
    });
  }

  const raw = String(error.apiMessage ?? "");
  const said = raw.replaceAll(apiKey, "[key]").slice(0, 1000);
  const wait = retryAfterMs(error);
  const details = {
    providerStatus: error.status,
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
  if (isSpendLimit(error))
    return fault("provider_billing", "The provider account has reached its spend limit.");
  const known = BY_STATUS[error.status];
  if (known) return fault(...known);
  return error.status < 500 && error.status !== 408 && error.status !== 409
    ? fault("provider_rejected", `The provider refused the request: ${said || error.status}`)
    : fault("provider_error", `The provider failed with status ${error.status}. Try again.`);
}
