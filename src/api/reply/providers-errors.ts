import type { Context } from "hono";
import type { ErrorBody } from "../../contract/common.ts";
import type { ProvidersError } from "../../contract/messages.ts";

const TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  409: "conflict_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
};

/** Whether the caller speaks the provider's API, as its SDKs do, and not Preamble's own. */
export function isProvidersApi({ req }: Context): boolean {
  return req.path.startsWith("/v1/messages") || req.header("anthropic-version") !== undefined;
}

/** One of Preamble's own errors in the provider's envelope. Its code is where the SDKs look for the provider's. */
export function inProvidersEnvelope(
  { code, message, param, details }: ErrorBody["error"],
  status: number,
  requestId: string,
): ProvidersError {
  const type = TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
  return {
    type: "error",
    error: { type, message, details: { ...details, param, error_code: code } },
    request_id: requestId,
  };
}
