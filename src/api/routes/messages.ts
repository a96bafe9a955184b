import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import { HEADERS } from "../../contract/headers.ts";
import {
  CountRequest,
  MessagesHeaders,
  MessagesRequest,
  PreambleField,
  ProvidersError,
} from "../../contract/messages.ts";
import { newId } from "../../core/lib/ids.ts";
import { JsonObject } from "../../core/lib/json.ts";
import { MessagesBody } from "../../core/messages/body.ts";
import { sourceOf } from "../../core/messages/json-spans.ts";
import { countTokens, createMessage, type MessagesCall } from "../../service/messages.ts";
import type { AgentAndPrompt } from "../../service/resolve-call.ts";
import { needsWithBody, signInToCall } from "../middleware/auth.ts";
import { limitSize, parseBody, readBytes } from "../middleware/limit-body.ts";
import { parseOrThrow } from "../reply/errors.ts";
import { forwardedFrom, passOn } from "../reply/providers-api.ts";
import { type ApiContext, json, jsonBody, resource, serviceContext } from "../route.ts";

export const messages = resource("Messages API");
const { middleware, security } = needsWithBody("messages", limitSize);

// These routes are described apart from their handlers: a validator would parse the body, which must stay as it came.
for (const [path, summary, schema] of [
  ["/v1/messages", "Create a message, as on the provider's API", MessagesRequest],
  ["/v1/messages/count_tokens", "Count a message's tokens, as on the provider's API", CountRequest],
] as const) {
  const request = { headers: MessagesHeaders, body: jsonBody(schema) };
  const responses = {
    200: json(JsonObject, "The provider's reply, byte for byte."),
    default: json(ProvidersError, "A failure."),
  };
  messages.openAPIRegistry.registerPath(
    createRoute({ method: "post", path, summary, security, request, responses }),
  );
  messages.on("POST", [path], ...middleware);
}

messages.post("/v1/messages", async (c) => {
  const [found, call] = await signInAndRead(c);
  const id = newId("turn");
  c.header(HEADERS.runId, id);
  return passOn(c, await createMessage(serviceContext(c), found, call, id));
});

messages.post("/v1/messages/count_tokens", async (c) => {
  const [found, call] = await signInAndRead(c);
  return passOn(c, await countTokens(serviceContext(c), found, call));
});

const OwnField = z.object({ preamble: PreambleField.optional() });

export function preambleOf(body: MessagesBody): PreambleField | undefined {
  const own = body.get("preamble");
  return parseOrThrow(OwnField, { preamble: own && parseBody(sourceOf(body.bytes, own)) }, "json").preamble;
}

async function signInAndRead(c: ApiContext): Promise<[AgentAndPrompt, MessagesCall]> {
  const options = parseOrThrow(MessagesHeaders, c.req.header(), "header");
  const body = new MessagesBody(await readBytes(c.req));
  const preamble = preambleOf(body);
  const found = await signInToCall(c, "messages", options["preamble-agent"], preamble ?? {});
  return [found, { body, preamble, options, forwarded: forwardedFrom(c) }];
}
