import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { MAX_BODY_BYTES } from "../contract/common.ts";
import { PreambleError } from "../core/errors.ts";

/** Refuses by `Content-Length` before reading, and stops a chunked body at the limit. */
export const limitBody: MiddlewareHandler = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError: () => {
    const message = `The body is over the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB. Send less in one request.`;
    throw new PreambleError("invalid_request", message, { status: 413 });
  },
});
