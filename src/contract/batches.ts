import { z } from "zod";
import { CUSTOM_ID, MAX_BATCH_ITEMS } from "../core/messages/batch.ts";
import { pageQuery, Timestamp } from "./common.ts";
import { MessagesHeaders, MessagesRequest } from "./messages.ts";

export const BatchId = z.string().max(200);
export const BatchParams = z.object({ batchId: BatchId });

/** A batch's markers are always kept, so there is no header to ask for that. */
export const NewBatchHeaders = MessagesHeaders.omit({ "preamble-cache": true });
export const BatchHeaders = MessagesHeaders.pick({ "anthropic-version": true });

/** For the OpenAPI document only. */
export const NewBatch = z.strictObject({
  requests: z
    .array(z.strictObject({ custom_id: z.string().regex(CUSTOM_ID), params: MessagesRequest }))
    .min(1)
    .max(MAX_BATCH_ITEMS),
});

/** The provider's own object. Fields that are not named here pass through. */
export const MessageBatch = z
  .looseObject({
    id: z.string(),
    type: z.literal("message_batch"),
    processing_status: z.string().describe("`in_progress`, `canceling` or `ended`."),
    request_counts: z.record(z.string(), z.number()),
    ended_at: z.string().nullable(),
    results_url: z.string().nullable().describe("On this deployment. Null until the batch has ended."),
  })
  .meta({ id: "MessageBatch" });
export type MessageBatch = z.infer<typeof MessageBatch>;

export const BatchQuery = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(20),
  after_id: BatchId.optional().describe("Lists the batches that are older than this one."),
  before_id: BatchId.optional().describe("Lists the batches that are newer than this one."),
});
export type BatchQuery = z.infer<typeof BatchQuery>;

export const BatchList = z.object({
  data: z.array(MessageBatch),
  has_more: z.boolean(),
  first_id: z.string().nullable(),
  last_id: z.string().nullable(),
});
export type BatchList = z.infer<typeof BatchList>;

export const DeletedBatch = z.object({ id: z.string(), type: z.literal("message_batch_deleted") });

/** A batch as the ledger knows it: the provider's last word, whose it is, and what it cost. */
export const Batch = z
  .object({
    id: z.string(),
    status: z.string().describe("`in_progress`, `canceling` or `ended`."),
    counts: z.record(z.string(), z.number()).describe("Requests by their state, under the provider's names."),
    recorded: z.boolean().describe("Whether every request is a run in the ledger."),
    costUsd: z
      .number()
      .nullable()
      .describe("With any estimates. Null until it is recorded, or if it has no price."),
    keyId: z.string(),
    agentId: z.string(),
    userId: z.string(),
    createdAt: Timestamp,
    endedAt: z.string().nullable(),
  })
  .meta({ id: "Batch" });
export type Batch = z.infer<typeof Batch>;

export const BatchesQuery = z.strictObject(pageQuery(100));
