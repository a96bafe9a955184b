import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import type { ErrorBody } from "../../contract/common.ts";
import { type Issue, PreambleError, validationFailed } from "../../core/errors.ts";
import { jsonPointer } from "../../core/lib/json.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { plainMessage } from "../../core/lib/plain-message.ts";
import { logError } from "../../log.ts";
import { inProvidersEnvelope, isProvidersApi } from "./providers-errors.ts";

const MAX_ISSUES = 20;
const MAX_TEXT_LENGTH = 400;
/** The base API's SDK rejects an error body over 64 KiB. */
const MAX_ERROR_BYTES = 60_000;

const LOCATIONS: Record<string, Issue["location"]> = { param: "path", query: "query", header: "header" };

type Validated = { target: string } & ({ success: true } | { success: false; error: z.ZodError });

export function throwIfInvalid(result: Validated): undefined {
  if (!result.success) throw invalid(result.error, result.target);
}

/** For input that no route validator sees. `target` is as in Hono: `json`, `header`, `query` or `param`. */
export function parseOrThrow<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  target: string,
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (!result.success) throw invalid(result.error, target);
  return result.data;
}

function invalid(error: z.ZodError, target: string): PreambleError {
  const location = LOCATIONS[target] ?? "body";
  const issues = error.issues.slice(0, MAX_ISSUES).flatMap((issue) => explain(issue, []));
  return validationFailed(
    issues.slice(0, MAX_ISSUES).map(({ code, path, message }) => {
      return {
        code,
        location,
        path: clip(jsonPointer(path.map((key) => clip(String(key))))),
        message: clip(message).replace(/[^.…]$/, "$&."),
      };
    }),
  );
}

/** Zod names an unknown field's parent, and a failed union as a whole. A caller needs the field. */
function explain(
  issue: z.core.$ZodIssue,
  parent: PropertyKey[],
): { code: string; path: PropertyKey[]; message: string }[] {
  const { code } = issue;
  const path = [...parent, ...issue.path];
  if (code === "unrecognized_keys") {
    return issue.keys
      .slice(0, MAX_ISSUES)
      .map((key) => ({ code, path: [...path, key], message: "Unknown field." }));
  }
  if (code === "invalid_union") {
    const meant = issue.errors.find((branch) =>
      branch.every((inner) => inner.path.length > 0 || inner.code === "unrecognized_keys"),
    );
    if (meant) return meant.slice(0, MAX_ISSUES).flatMap((inner) => explain(inner, path));
  }
  return [{ code, path, message: plainMessage(issue) }];
}

function clip(text: string, length = MAX_TEXT_LENGTH): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

/** Any error may quote its input. One that is too large keeps its shape, with shorter texts and lists. */
function withinSize(whole: ErrorBody["error"]): ErrorBody["error"] {
  let error = whole;
  for (let items = 256; items >= 1 && new Blob([JSON.stringify(error)]).size > MAX_ERROR_BYTES; items /= 2) {
    const marked = { ...error, details: { ...error.details, shortened: true } };
    const shorter = JSON.stringify(marked, (_, value: unknown) => {
      if (typeof value === "string") return clip(value, 100 + 20 * items);
      return Array.isArray(value) ? value.slice(0, items) : value;
    });
    error = parseJson(shorter);
  }
  return error;
}

function classify(thrown: unknown): PreambleError {
  if (thrown instanceof HTTPException && thrown.status < 500) {
    const message =
      thrown.status === 415
        ? "Send the body as Content-Type: application/json."
        : "The body is not valid JSON.";
    return new PreambleError("invalid_request", message, { status: thrown.status });
  }
  const error = PreambleError.from(thrown);
  const { cause } = error;
  const isOutage =
    cause instanceof Error && /^(D1_|KV )/.test(cause.message) && !cause.message.includes("SQLITE_");
  if (error.code !== "internal" || !isOutage) return error;
  return new PreambleError("service_unavailable", "Storage did not answer. Try again.", {
    cause,
    details: error.details,
  });
}

/** What a caller is told of a failure. Its cause goes to the log and no further. */
export function describeFailure(thrown: unknown, requestId: string): ErrorBody & { status: number } {
  const { code, message, param, details, status, cause } = classify(thrown);
  const { id: runId, providerStatus, providerRequestId } = details ?? {};
  if (status >= 500)
    logError("request_failed", cause, { requestId, code, runId, providerStatus, providerRequestId });
  return { status, error: withinSize({ code, message, param, details }) };
}

export function errorResponse(thrown: unknown, c: Context): Response {
  const { status, error } = describeFailure(thrown, c.get("requestId"));
  const wait = error.details?.retryAfterSeconds;
  if (typeof wait === "number") c.header("Retry-After", String(wait));
  if (status === 401) c.header("WWW-Authenticate", "Bearer");
  if (!isProvidersApi(c)) return c.json({ error }, status as ContentfulStatusCode);
  // The SDKs retry every 409 and 5xx unless they are told not to.
  const headers = { "request-id": c.get("requestId"), "x-should-retry": String(classify(thrown).retryable) };
  return c.json(
    inProvidersEnvelope(error, status, c.get("requestId")),
    status as ContentfulStatusCode,
    headers,
  );
}
