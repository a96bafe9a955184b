import { setImmediate, setTimeout } from "node:timers/promises";
import type { Meter } from "../bill.ts";
import { ApiFailure, errorBody, type HttpError, requestId } from "../failure.ts";
import type { Delivery } from "../script.ts";
import type { Connection } from "./connection.ts";
import { encodeEvent, type StreamStep, toSteps } from "./events.ts";
import type { WireMessage } from "./message.ts";

const OVERLOADED: HttpError = { status: 529, message: "Overloaded" };

export interface Reply {
  message: WireMessage;
  meter: Meter;
  /** Makes the request's cache entries readable. */
  begin(): void;
}

export function scriptedError(delivery: Delivery): HttpError {
  return delivery.error ?? OVERLOADED;
}

/** Plays all that is scripted to happen before the response's headers. */
export async function holdResponse(
  delivery: Delivery,
  streams: boolean,
  connection: Connection,
): Promise<void> {
  const { gate, fault, error, after } = delivery;
  const refuses = error !== undefined && fault === undefined;
  // A turn of the event loop, so that requests sent together all start before any response begins.
  await connection.wait(setImmediate());
  if (streams && after !== "request" && !refuses) return;

  if (gate) await connection.wait(gate.pass());
  if (refuses || fault === "error") throw new ApiFailure(scriptedError(delivery));
  if (fault === "stall") await connection.wait();
  if (fault === "drop" || (fault === "close" && after === "request")) throw new TypeError("fetch failed");
}

export function jsonResponse(body: string, type = "application/json"): Response {
  return new Response(body, { headers: { "content-type": type, "request-id": requestId() } });
}

export function sendWhole(
  { message, meter, begin }: Reply,
  { fault }: Delivery,
  connection: Connection,
): Response {
  begin();
  meter(message.usage.output_tokens);
  connection.end();
  const body = JSON.stringify(message);
  return jsonResponse(fault === "close" ? body.slice(0, body.length / 2) : body);
}

export function sendStream(reply: Reply, delivery: Delivery, connection: Connection): Response {
  reply.begin();
  const chunks = play(reply, delivery, connection);
  const body = new ReadableStream<Uint8Array>(
    {
      start(controller) {
        connection.onAbort = (reason) => controller.error(reason);
      },
      async pull(controller) {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: () => connection.hangUp(),
    },
    // Nothing is produced, or billed, ahead of the reader.
    { highWaterMark: 0 },
  );
  return new Response(body, { headers: { "content-type": "text/event-stream", "request-id": requestId() } });
}

async function* play(
  { message, meter }: Reply,
  delivery: Delivery,
  connection: Connection,
): AsyncGenerator<Uint8Array> {
  const { gate, fault, after = 1, delayMs } = delivery;
  const steps = toSteps(message, delivery.deltas);
  const strikesAfter = after === "request" ? undefined : stepAfter(steps, after);
  try {
    for (const step of steps) {
      if (step.isDelta && delayMs) await connection.wait(setTimeout(delayMs));
      if (step.reports !== undefined) meter(step.reports);
      // A caller that leaves on seeing the last event has cancelled nothing.
      if (step === steps.at(-1)) connection.end();
      yield encodeEvent(step.event);
      if (step !== strikesAfter) continue;

      if (gate) await connection.wait(gate.pass());
      if (fault === "stall") await connection.wait();
      if (fault === "drop") throw new TypeError("terminated");
      if (!fault) continue;
      connection.end();
      if (fault === "error") yield encodeEvent(errorBody(scriptedError(delivery)));
      return;
    }
  } finally {
    connection.end();
  }
}

/** The nth delta, or the last one if there are fewer, or `message_start` if there are none. */
function stepAfter(steps: StreamStep[], deltas: number): StreamStep | undefined {
  return (
    steps
      .filter((step) => step.isDelta)
      .slice(0, deltas)
      .at(-1) ?? steps[0]
  );
}
