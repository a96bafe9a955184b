import { createRoute } from "@hono/zod-openapi";
import {
  BatchHeaders,
  BatchList,
  BatchParams,
  BatchQuery,
  DeletedBatch,
  MessageBatch,
  NewBatch,
  NewBatchHeaders,
} from "../../contract/batches.ts";
import { ProvidersError } from "../../contract/messages.ts";
import { readBatch } from "../../core/messages/batch.ts";
import { HeldResponse } from "../../provider/forward.ts";
import { BATCHES_PATH as PATH } from "../../provider/forward-batch.ts";
import { createBatch } from "../../service/batches/create.ts";
import { cancelBatch, deleteBatch, openResults, retrieveBatch } from "../../service/batches/manage.ts";
import { listBatches } from "../../store/batches/records.ts";
import { needs, needsWithBody, signInToCall } from "../middleware/auth.ts";
import { limitSize, readBytes } from "../middleware/limit-body.ts";
import { errorResponse, parseOrThrow } from "../reply/errors.ts";
import { forwardedFrom, passOn } from "../reply/providers-api.ts";
import { type ApiContext, json, jsonBody, resource, serviceContext } from "../route.ts";
import { preambleOf } from "./messages.ts";

export const batches = resource("Message Batches");
const failure = { default: json(ProvidersError, "A failure.") };
const responses = { 200: json(MessageBatch, "The batch."), ...failure };
const one = { request: { params: BatchParams, headers: BatchHeaders }, ...needs("messages") };

// The provider's own refusals go back as they came.
batches.onError((error, c) =>
  error.cause instanceof HeldResponse
    ? passOn(c, { response: error.cause.response, promptRef: null })
    : errorResponse(error, c),
);

/** The SDKs fetch `results_url` with their key, so it must lead here and not to the provider. */
function present(c: ApiContext, batch: MessageBatch): MessageBatch {
  return {
    ...batch,
    results_url: batch.results_url && new URL(`${PATH}/${batch.id}/results`, c.req.url).href,
  };
}

// Described apart from its handler: a validator would parse the body, whose requests must stay as they came.
const { middleware, security } = needsWithBody("messages", limitSize);
batches.openAPIRegistry.registerPath(
  createRoute({
    method: "post",
    path: PATH,
    summary: "Create a batch of messages, at half price",
    security,
    request: { headers: NewBatchHeaders, body: jsonBody(NewBatch) },
    responses,
  }),
);
batches.on("POST", [PATH], ...middleware);
batches.post(PATH, async (c) => {
  const options = parseOrThrow(NewBatchHeaders, c.req.header(), "header");
  const find = (promptId?: string) => signInToCall(c, "messages", options["preamble-agent"], { promptId });
  const found = await find();
  const items = readBatch(await readBytes(c.req));
  const call = { items, options, forwarded: forwardedFrom(c), preambleOf, findPrompt: find };
  const created = createBatch(serviceContext(c), found, call);
  // A batch is billed, and so must be saved, even if its caller has left.
  c.executionCtx.waitUntil(created.catch(() => {}));
  return c.json(present(c, await created));
});

batches.openapi(
  createRoute({
    method: "get",
    path: PATH,
    summary: "List the account's batches",
    request: { query: BatchQuery, headers: BatchHeaders },
    ...needs("messages"),
    responses: { 200: json(BatchList, "Newest first, as each was last seen."), ...failure },
  }),
  async (c) => {
    const page = await listBatches(c.var.tenant, c.req.valid("query"));
    const data = page.batches.map((batch) => present(c, batch));
    return c.json(
      { data, has_more: page.hasMore, first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null },
      200,
    );
  },
);

batches.openapi(
  createRoute({ method: "get", path: `${PATH}/{batchId}`, summary: "Get a batch", ...one, responses }),
  async (c) =>
    c.json(
      present(c, await retrieveBatch(serviceContext(c), c.req.valid("param").batchId, forwardedFrom(c))),
      200,
    ),
);

batches.openapi(
  createRoute({
    method: "post",
    path: `${PATH}/{batchId}/cancel`,
    summary: "Cancel a batch",
    ...one,
    responses,
  }),
  async (c) =>
    c.json(
      present(c, await cancelBatch(serviceContext(c), c.req.valid("param").batchId, forwardedFrom(c))),
      200,
    ),
);

batches.openAPIRegistry.registerPath({
  method: "get",
  path: `${PATH}/{batchId}/results`,
  summary: "Stream the results of a batch that has ended",
  request: one.request,
  security,
  responses: {
    200: { description: "The provider's lines, in any order.", content: { "application/x-jsonl": {} } },
    ...failure,
  },
});
batches.on("GET", [`${PATH}/:batchId/results`], ...one.middleware);
batches.get(`${PATH}/:batchId/results`, async (c) => {
  const response = await openResults(serviceContext(c), c.req.param("batchId"), forwardedFrom(c));
  return passOn(c, { response, promptRef: null });
});

batches.openapi(
  createRoute({
    method: "delete",
    path: `${PATH}/{batchId}`,
    summary: "Delete a batch that has ended",
    ...one,
    responses: { 200: json(DeletedBatch, "Its runs stay."), ...failure },
  }),
  async (c) => {
    const { batchId: id } = c.req.valid("param");
    await deleteBatch(serviceContext(c), id, forwardedFrom(c));
    return c.json({ id, type: "message_batch_deleted" as const }, 200);
  },
);
