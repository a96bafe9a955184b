import { Buffer, isUtf8 } from "node:buffer";
import type { HonoRequest, MiddlewareHandler } from "hono";
import { MAX_BODY_BYTES } from "../../contract/common.ts";
import { PreambleError } from "../../core/errors.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { hasTooManyValues, MAX_JSON_VALUES } from "../../core/lib/json-size.ts";

const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i;

/** Refuses a body that says that it is too large, for a route that reads its own with `readBytes`. */
export const limitSize: MiddlewareHandler = ({ req }, next) => {
  assertFits(Number(req.header("Content-Length") ?? 0), MAX_BODY_BYTES);
  return next();
};

/** Answers `req.json()` from a body within the limits. A route that takes another type calls `readText`. */
export function limitBody(maxBytes = MAX_BODY_BYTES): MiddlewareHandler {
  return async ({ req }, next) => {
    assertFits(Number(req.header("Content-Length") ?? 0), maxBytes);
    if (JSON_TYPE.test(req.header("Content-Type") ?? "")) await readJson(req);
    await next();
  };
}

/** Hono's own reader would keep the text, a second copy of every document, until the run ends. */
async function readJson(req: HonoRequest): Promise<void> {
  const text = await readText(req);
  // An empty body is a fault only on a route that asks for one.
  const value = text === "" ? undefined : parseBody(text);
  req.json = async () => (value === undefined ? parseBody("") : value);
}

export function parseBody(text: string): ReturnType<typeof JSON.parse> {
  if (hasTooManyValues(text)) throw tooLarge(`${MAX_JSON_VALUES} JSON values`);
  try {
    return parseJson(text);
  } catch (error) {
    const position = /at position \d+/.exec(String(error))?.[0];
    throw new PreambleError(
      "invalid_request",
      `The body is not valid JSON${position ? ` ${position}` : ""}.`,
    );
  }
}

export async function readText(req: HonoRequest, maxBytes = MAX_BODY_BYTES): Promise<string> {
  const bytes = Buffer.from((await readBytes(req, maxBytes)).buffer);
  if (!isUtf8(bytes))
    throw new PreambleError("invalid_request", "The body is not UTF-8. Send it in that encoding.");
  // Four times as fast in workerd as `TextDecoder`, unless the text is all ASCII.
  return bytes.toString().replace(/^\ufeff/, "");
}

/** A body of unknown length is counted as it arrives, and stopped at the limit. */
export async function readBytes({ raw }: HonoRequest, maxBytes = MAX_BODY_BYTES): Promise<Uint8Array> {
  let size = 0;
  function count(chunk: Uint8Array, stream: TransformStreamDefaultController<Uint8Array>): void {
    size += chunk.length;
    if (size > maxBytes) stream.terminate();
    else stream.enqueue(chunk);
  }
  const source = raw.headers.has("Content-Length")
    ? raw
    : new Response(raw.body?.pipeThrough(new TransformStream({ transform: count })));
  const bytes = await source.arrayBuffer().catch(() => undefined);
  assertFits(size, maxBytes);
  if (!bytes) throw new PreambleError("invalid_request", "The body broke off before its end. Send it again.");
  return new Uint8Array(bytes);
}

function assertFits(bytes: number, maxBytes: number): void {
  if (bytes > maxBytes) throw tooLarge(`${maxBytes / 2 ** 20} MiB`);
}

function tooLarge(limit: string): PreambleError {
  const message = `The body is over the limit of ${limit}. Send less in one request.`;
  return new PreambleError("invalid_request", message, { status: 413 });
}
