import type { Context } from "hono";
import type { StatusCode } from "hono/utils/http-status";
import { HEADERS } from "../../contract/headers.ts";
import type { Forwarded } from "../../provider/forward.ts";
import type { ProvidersAnswer } from "../../service/messages.ts";
import type { ApiContext } from "../route.ts";
import { headerSafe, UNBUFFERED } from "./run-reply.ts";

export function forwardedFrom({ req }: Context): Forwarded {
  const { pathname, search } = new URL(req.url);
  return { path: pathname + search, headers: req.raw.headers, signal: req.raw.signal };
}

/** The provider's response as it came, with Preamble's headers added. */
export function passOn(c: ApiContext, { response, promptRef }: ProvidersAnswer): Response {
  if (promptRef) c.header(HEADERS.promptRef, headerSafe(promptRef));
  if (c.var.deployment.provider.simulated) c.header(HEADERS.simulated, "true");
  const isStream = response.headers.get("content-type")?.startsWith("text/event-stream");
  const headers = { ...Object.fromEntries(response.headers), ...(isStream && UNBUFFERED) };
  return c.newResponse(response.body, response.status as StatusCode, headers);
}
