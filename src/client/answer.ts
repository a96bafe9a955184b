import { createParser } from "eventsource-parser";
import type { ErrorBody } from "../contract/common.ts";
import { PreambleError } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { assertComplete } from "../core/result/incomplete.ts";
import type { RunResult } from "../core/result/result.ts";
import { abortedError, errorFrom } from "./http.ts";

/** An answer on its way. Use any of the three, in any order. */
export interface Answer {
  /** Fails when the model refused, or was cut at a `maxTokens` that the call did not set. So does `text`. */
  textStream: ReadableStream<string>;
  text: Promise<string>;
  result: Promise<RunResult>;
}

type Chunk =
  | { type: "text-delta"; delta: string }
  | { type: "data-ba-error"; data: ErrorBody["error"] }
  | { type: "finish"; messageMetadata: { result: RunResult } };

/** Reads a UI message stream to its end, whether or not anyone reads `textStream`. Cancelling that cancels the run. */
export function readAnswer(response: Response, signal: AbortSignal | undefined): Answer {
  const reader = (response.body ?? new Blob([]).stream()).getReader();
  let cancelled = false;
  let queue: ReadableStreamDefaultController<string | Error> | undefined;
  const pieces = new ReadableStream<string | Error>({
    start: (controller) => {
      queue = controller;
    },
    cancel: () => {
      cancelled = true;
      return reader.cancel();
    },
  });
  const push = (piece: string | Error): void => {
    if (!cancelled) queue?.enqueue(piece);
  };

  async function read(): Promise<RunResult> {
    let outcome: RunResult | PreambleError | undefined;
    let cause: unknown;
    const decoder = new TextDecoder();
    const parser = createParser({
      onEvent: ({ data }) => {
        const chunk: Chunk | undefined = data === "[DONE]" ? undefined : parseJson(data);
        if (chunk?.type === "text-delta") push(chunk.delta);
        else if (chunk?.type === "data-ba-error") outcome = errorFrom(chunk.data, response);
        else if (chunk?.type === "finish") outcome = chunk.messageMetadata.result;
      },
    });
    try {
      for (let next = await reader.read(); !next.done; next = await reader.read()) {
        parser.feed(decoder.decode(next.value, { stream: true }));
      }
    } catch (error) {
      cause = error;
    }
    if (outcome instanceof PreambleError) throw outcome;
    if (outcome) return outcome;
    if (cancelled || signal?.aborted) throw abortedError();
    throw new PreambleError("stream_error", "The answer broke off before its end. Try again.", { cause });
  }

  const result = read();
  const text = result.then((finished) => {
    assertComplete(finished);
    return finished.text;
  });
  text.then(() => cancelled || queue?.close(), push);
  // A failure queues behind the text that came before it, where erroring the stream would discard that text.
  const throwInTurn = new TransformStream<string | Error, string>({
    transform: (piece, controller) =>
      piece instanceof Error ? controller.error(piece) : controller.enqueue(piece),
  });
  return { textStream: pieces.pipeThrough(throwInTurn), text, result };
}
