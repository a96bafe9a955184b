/** Every failure that Preamble reports, with its HTTP status and its line in the error reference. */
export const ERRORS = {
  validation_failed: [400, "A field is missing, unknown or malformed. `details.issues` gives each path."],
  invalid_request: [400, "The body is not JSON (415 for another media type, 413 over the size limit)."],
  invalid_cursor: [400, "The cursor does not come from this list with these filters."],
  unsupported_feature: [400, "The request asks for a feature of the base API that Preamble does not have."],
  prompt_variable_missing: [400, "The prompt needs a variable that the call did not send."],
  prompt_variable_unknown: [400, "The call sent a variable that the prompt does not use."],
  prompt_render_failed: [400, "A Jinja template met a value that it cannot use, or passed a work limit."],
  prompt_limit_reached: [400, "The account already has its maximum number of prompts."],
  model_not_found: [400, "The catalog, or the provider, does not know the model."],
  budget_exceeded: [400, "What cannot be trimmed does not fit the window. `details` has the numbers."],
  unauthorized: [401, "The key is missing, wrong or revoked."],
  spend_limit_reached: [402, "The call could pass the key's monthly limit. `details` has the figures."],
  cost_unbounded: [402, "The key has a monthly limit, and the call's cost has no ceiling."],
  forbidden: [403, "The operation belongs to the admin key, or to a caller without a user scope."],
  insufficient_scope: [403, "The key lacks the scope that the route needs."],
  not_found: [404, "The route or record does not exist, or belongs to someone else."],
  message_not_found: [404, "The message to regenerate is not an answer in this session."],
  prompt_name_conflict: [409, "Another prompt of the account has this name."],
  prompt_fingerprint_mismatch: [409, "The version exists, with other text than the fingerprint names."],
  prompt_version_conflict: [409, "The version number holds other text, or did under a deleted prompt."],
  edit_conflict: [409, "Another change to the record was saved first."],
  label_conflict: [409, "The label was moved by someone else, or has nowhere to roll back to."],
  label_move_unsafe: [409, "The target version would break recent callers. `details` has the difference."],
  import_conflict: [409, "The import holds a record that differs from one in the account."],
  agent_disabled: [409, "The agent is disabled."],
  agent_protected: [409, "The default agent cannot be deleted."],
  agent_busy: [409, "The agent has a chat turn running."],
  session_busy: [409, "The session has a turn running."],
  session_version_mismatch: [409, "The turn lost the session's lease and was not saved."],
  message_id_conflict: [409, "The message id or idempotency key was already used for other input."],
  idempotency_key_busy: [409, "The first request with this `Idempotency-Key` is still running."],
  precondition_failed: [412, "The record changed after the `If-Match` value was read."],
  output_invalid: [422, "No attempt passed the schema and the rules. `details.history` has each one."],
  output_truncated: [422, "The answer was cut at `maxTokens` or at the end of the window."],
  output_refused: [422, "The model declined to answer."],
  output_unchecked: [
    422,
    "Checking the answer would pass a limit on work. It may be right, and is not repaired.",
  ],
  output_unenforceable: [422, "The provider could not make the answer match the schema."],
  rate_limited: [429, "The key, or the address, made too many requests."],
  spend_limit_busy: [429, "Calls in flight have reserved the rest of the key's monthly limit."],
  provider_rate_limited: [429, "The provider's rate limit held through every retry."],
  request_aborted: [499, "The caller went away. Seen only in the ledger and the client."],
  internal: [500, "An unexpected fault. The request id finds it in the logs."],
  provider_auth_failed: [502, "The provider refused the deployment's key."],
  provider_billing: [502, "The provider account is out of credit or at its spend limit."],
  provider_rejected: [502, "The provider refused the request as invalid."],
  provider_error: [502, "The provider failed, or could not be reached, through every retry."],
  provider_stream_failed: [502, "The provider's stream broke after it began."],
  provider_overloaded: [503, "The provider stayed overloaded through every retry."],
  provider_not_configured: [503, "The deployment has no `ANTHROPIC_API_KEY`."],
  service_unavailable: [503, "Storage did not answer."],
  provider_timeout: [504, "The provider sent nothing for longer than the idle timeout."],
} as const satisfies Record<string, readonly [status: number, meaning: string]>;

export type ErrorCode = keyof typeof ERRORS;

/** Failures that the client raises itself. */
export const CLIENT_ERRORS = {
  network_error: "The deployment could not be reached.",
  invalid_response: "What answered was not Preamble, or its answer could not be read.",
  stream_error: "The answer's stream ended before its result.",
} as const;

export type ClientErrorCode = keyof typeof CLIENT_ERRORS;

export interface Evidence {
  /** JSON Pointer to the field at fault. */
  param?: string;
  details?: Record<string, unknown>;
  /** Only where it differs from the code's usual status. */
  status?: number;
  /** Set by the client. It finds the request in the Worker's logs. */
  requestId?: string;
  /** For logs. It never reaches a caller. */
  cause?: unknown;
}

const RETRYABLE = new Set<string>([
  "agent_busy",
  "session_busy",
  "idempotency_key_busy",
  "rate_limited",
  "spend_limit_busy",
  "provider_rate_limited",
  "provider_error",
  "provider_stream_failed",
  "provider_overloaded",
  "provider_timeout",
  "service_unavailable",
  "network_error",
  "stream_error",
] satisfies (ErrorCode | ClientErrorCode)[]);

/** The one error class. Its message says what was wrong, where, and what to do. */
export class PreambleError extends Error {
  override readonly name = "PreambleError";
  readonly code: ErrorCode | ClientErrorCode;
  readonly status: number;
  readonly param: string | undefined;
  readonly details: Record<string, unknown> | undefined;
  readonly requestId: string | undefined;

  constructor(code: ErrorCode | ClientErrorCode, message: string, evidence: Evidence = {}) {
    super(message, { cause: evidence.cause });
    const known: Record<string, readonly [number, string]> = ERRORS;
    this.code = code;
    this.status = evidence.status ?? known[code]?.[0] ?? 0;
    this.param = evidence.param;
    this.details = evidence.details;
    this.requestId = evidence.requestId;
  }

  /** Anything unexpected becomes `internal`, whose message gives nothing away. */
  static from(cause: unknown): PreambleError {
    if (cause instanceof PreambleError) return cause;
    return new PreambleError("internal", "Something unexpected went wrong.", { cause });
  }

  /** Whether the same request may succeed later. */
  get retryable(): boolean {
    return RETRYABLE.has(this.code);
  }
}

export interface Issue {
  code: string;
  location: "body" | "path" | "query" | "header";
  /** JSON Pointer; `""` is the whole input. */
  path: string;
  message: string;
}

export function validationFailed(issues: Issue[]): PreambleError {
  const message = issues.map((issue) => (issue.path ? `${issue.path}: ${issue.message}` : issue.message));
  return new PreambleError("validation_failed", message.join(" "), {
    param: issues[0]?.path || undefined,
    details: { issues },
  });
}

/** A `validation_failed` error about one field of the body. */
export function invalidField(path: string, message: string): PreambleError {
  return validationFailed([{ code: "custom", location: "body", path, message }]);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
