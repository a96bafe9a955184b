import { randomBase62 } from "../core/lib/ids.ts";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  409: "conflict_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
  529: "overloaded_error",
};

export interface HttpError {
  status: number;
  message?: string;
  /** Sent as `error.details.error_code`. */
  errorCode?: string;
  /** Seconds, sent as `retry-after`. */
  retryAfter?: number;
  headers?: Record<string, string>;
}

export interface ErrorBody {
  type: "error";
  error: { type: string; message: string; details?: { error_code: string } };
  request_id: string;
}

/** Thrown anywhere in the simulator to answer with the provider's error envelope. */
export class ApiFailure extends Error {
  readonly error: HttpError;

  constructor(error: HttpError) {
    super(error.message);
    this.error = error;
  }
}

export function invalid(message: string): ApiFailure {
  return new ApiFailure({ status: 400, message });
}

export function requestId(): string {
  return `req_${randomBase62(24)}`;
}

export function errorBody({ status, message, errorCode }: HttpError): ErrorBody {
  const type = ERROR_TYPES[status] ?? "api_error";
  const details = errorCode === undefined ? undefined : { error_code: errorCode };
  return {
    type: "error",
    error: { type, message: message ?? `Simulated ${type}.`, details },
    request_id: requestId(),
  };
}

export function errorResponse(error: HttpError): Response {
  const body = errorBody(error);
  const headers = new Headers({ "request-id": body.request_id, ...error.headers });
  if (error.retryAfter !== undefined) headers.set("retry-after", String(error.retryAfter));
  return Response.json(body, { status: error.status, headers });
}
