import { createHash } from "node:crypto";
import type { Call } from "../../core/call.ts";
import { PreambleError } from "../../core/errors.ts";
import type { Provider, ProviderRequest } from "../../core/provider.ts";
import { run } from "../../core/run.ts";
import { readDocuments } from "../call/build-call.ts";
import type { DocumentFile } from "./documents.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Plan } from "./plan.ts";
import { type Answer, answerOf, failureOf, type ResultRow } from "./results-file.ts";
import type { Send, Unsent } from "./scheduler.ts";
import type { BatchState, Saved } from "./state.ts";

/** A document is cached for an hour. Counting on 45 minutes leaves the provider 15 to start on the next batch. */
const STILL_CACHED_MS = 45 * 60_000;
const MAX_TRIES = 3;

/**
 * Runs each of a document's calls on the replies saved so far, and sends the first request that has no reply. Returns
 * the document's rows once every call has ended. The pipeline makes the same requests each time, so each round can
 * start a call from the beginning.
 */
export async function answerDocument(
  { groups }: Plan,
  endpoint: Endpoint,
  { path, key }: DocumentFile,
  state: BatchState,
  send: Send,
): Promise<ResultRow[] | undefined> {
  const documents = await readDocuments([path]).catch(failureOf);
  const saved = state.savedFor(key);
  const byKey = Map.groupBy(saved, (entry) => entry.key);
  const isCached = saved.some((entry) => !isWorthRetrying(entry) && Date.now() - entry.at < STILL_CACHED_MS);
  const rows: ResultRow[] = [];
  let isWaiting = false;

  for (const { questions } of groups) {
    for (const { position, name, call } of questions) {
      const step = Array.isArray(documents)
        ? await runOnSavedReplies({ ...call, documents }, key, byKey, endpoint)
        : documents;
      if (!("request" in step)) {
        rows[position] = { file: path, question: name, ...step };
        continue;
      }
      isWaiting = true;
      await send(step);
      // Requests in one batch may not read each other's cache entries, so one goes ahead alone to cache the document.
      if (!isCached && marksDocument(step.request)) break;
    }
  }
  return isWaiting ? undefined : rows;
}

/** Runs a call on saved replies, to its end or to the first request that has none. */
async function runOnSavedReplies(
  call: Call,
  documentKey: string,
  saved: Map<string, Saved[]>,
  { context, maxRequestBytes }: Endpoint,
): Promise<Answer | Unsent> {
  let unsent: Unsent | undefined;
  const send: Provider["send"] = async (request) => {
    // The key leaves out cache markers, which change with the number of questions and do not change the answer.
    const json = JSON.stringify(request, (name, value) => (name === "cache_control" ? undefined : value));
    const key = documentKey + createHash("sha256").update(json).digest("base64url");
    const entries = saved.get(key) ?? [];
    const found = entries.find((entry) => !isWorthRetrying(entry)) ?? entries[MAX_TRIES - 1];
    if (found?.error) throw errorOf(found.error);
    if (found) return found.reply;
    const bytes = Buffer.byteLength(json);
    if (bytes > maxRequestBytes)
      throw new PreambleError(
        "invalid_request",
        `The request takes ${bytes} bytes, and the limit is ${maxRequestBytes}. Split the document.`,
      );
    unsent = { key, request, bytes };
    throw new PreambleError("request_aborted", "The request has yet to be sent.");
  };
  const answer = await run(call, { ...context, provider: { ...context.provider, send } }).then(
    answerOf,
    failureOf,
  );
  return unsent ?? answer;
}

function errorOf({ code, message, details }: NonNullable<Saved["error"]>): PreambleError {
  return new PreambleError(code, message, { details });
}

/** Whoever cancelled a batch does not want it sent again. */
function isWorthRetrying({ error }: Saved): boolean {
  return error !== undefined && errorOf(error).retryable && error.details?.batchResult !== "canceled";
}

function marksDocument({ messages }: ProviderRequest): boolean {
  return messages.some(({ content }) => content.some((block) => "cache_control" in block));
}
