import { accepts } from "hono/accepts";
import type { ErrorBody } from "../../contract/common.ts";
import { HEADERS } from "../../contract/headers.ts";
import type { RunResult, RunStart } from "../../core/result/result.ts";
import type { RunListener } from "../../service/context.ts";
import type { ApiContext } from "../route.ts";
import { describeFailure } from "./errors.ts";
import type { StreamFormat } from "./stream-formats.ts";
import { StreamWriter } from "./stream-writer.ts";

type MediaType = "text/plain" | "text/event-stream" | "application/json";

const MAX_TRIMMED_HEADER_LENGTH = 2000;
// Compression would hold deltas back until it had enough of them.
export const UNBUFFERED = { "Cache-Control": "no-store, no-transform", "Content-Encoding": "identity" };

/** The reply format that `Accept` picks. The first is the default. */
export function acceptedType(c: ApiContext, supports: [MediaType, ...MediaType[]]): string {
  return accepts(c, { header: "Accept", supports, default: supports[0] });
}

/** A header holds only ASCII, and a prompt's name or a document's id can be anything. */
export function headerSafe(text: string): string {
  return text.replace(/[^ -$&-~]+/g, (run) => encodeURIComponent(run.toWellFormed()));
}

/** Plain text has no room for the prompt's reference or for what was trimmed, so every reply has them as headers. */
export function describeInHeaders(c: ApiContext, start: RunStart): void {
  c.header(HEADERS.prefixSignature, start.prefixSignature);
  if (start.promptRef) c.header(HEADERS.promptRef, headerSafe(start.promptRef));
  if (start.simulated) c.header(HEADERS.simulated, "true");
  const trims = start.warnings.filter(({ code }) => code === "trimmed").map(({ message }) => message);
  if (trims.length > 0)
    c.header(HEADERS.trimmed, headerSafe(trims.join("; ")).slice(0, MAX_TRIMMED_HEADER_LENGTH));
}

/**
 * Runs a call and answers in the given format, or as JSON without one. Nothing is sent until the model
 * has begun, so an earlier failure is an ordinary error response. The run outlives a caller who leaves,
 * just long enough to cancel the provider and record what was spent.
 */
export function runAndReply(
  c: ApiContext,
  format: StreamFormat | undefined,
  status: 200 | 201,
  run: (listener: RunListener) => Promise<RunResult>,
): Promise<Response> {
  const response = Promise.withResolvers<Response>();
  const caller = new AbortController();
  if (c.req.raw.signal.aborted) caller.abort();
  c.req.raw.signal.addEventListener("abort", () => caller.abort());

  let start: RunStart | undefined;
  let body: StreamWriter | undefined;
  let hasText = false;
  const open = (format: StreamFormat): StreamWriter => {
    if (body) return body;
    if (start) describeInHeaders(c, start);
    body = new StreamWriter(caller, format);
    response.resolve(c.body(body.stream, status, { ...format.headers, ...UNBUFFERED }));
    return body;
  };
  const writeText = (format: StreamFormat, delta: string): void => {
    hasText = true;
    open(format).write(format.delta(delta));
  };

  const succeed = (result: RunResult): void => {
    if (!body) describeInHeaders(c, result);
    if (!format) {
      response.resolve(c.json(result, status));
      return;
    }
    const last = (hasText || !result.text ? "" : format.delta(result.text)) + format.closing(result);
    if (body) body.end(last);
    else response.resolve(c.body((format.prelude ?? "") + last, status, format.headers));
  };
  const fail = (thrown: unknown): void => {
    const described = (): ErrorBody["error"] => describeFailure(thrown, c.var.requestId).error;
    if (!body) response.reject(thrown);
    else if (format?.failure) body.end(format.failure(described()));
    else body.abort(new Error(described().code));
  };

  const running = run({
    signal: caller.signal,
    onStart: (started) => {
      start = started;
      if (format?.prelude) open(format);
    },
    onText: format && ((delta) => writeText(format, delta)),
  });
  c.executionCtx.waitUntil(running.then(succeed).catch(fail));
  return response.promise;
}
