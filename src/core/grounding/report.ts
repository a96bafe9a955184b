import { z } from "zod";

export const GroundingStatus = z.enum([
  "grounded",
  "empty",
  "no_citation",
  "citation_too_short",
  "citation_not_found",
  "value_mismatch",
  /** The quote is in no text, but may be on a scanned page or in a picture that the model saw. */
  "unverifiable",
]);
export type GroundingStatus = z.infer<typeof GroundingStatus>;

export const FieldGrounding = z.object({
  /** With array indexes filled in: `items[2].price`. */
  path: z.string(),
  status: GroundingStatus,
  /** What the model wrote, before any drop. */
  value: z.unknown(),
  quote: z.string().nullable(),
  documentId: z.string().nullable(),
  /** UTF-16 offsets into the document: `text.slice(start, end)` is the quote as the document has it. */
  start: z.number().nullable(),
  end: z.number().nullable(),
  /** Where the quote starts, from 1, in a document that has pages. */
  page: z.number().optional(),
  /** The message that brought the document, if that was in an earlier turn of the session. */
  messageId: z.string().optional(),
  sentence: z.string().nullable(),
  /** Why a field failed, where the status alone does not say, or the other reading of a grounded date. */
  hint: z.string().optional(),
});
export type FieldGrounding = z.infer<typeof FieldGrounding>;

export const GroundingReport = z.object({
  /** Grounded fields over cited fields that have a value; null when none has. */
  ratio: z.number().nullable(),
  /** The paths that were set to null. */
  dropped: z.array(z.string()),
  /** One readable line for each field. */
  lines: z.array(z.string()),
  fields: z.array(FieldGrounding),
});
export type GroundingReport = z.infer<typeof GroundingReport>;

/** A passage that a text answer rests on. It is checked to be in the document, not to prove the answer. */
export const AnswerCitation = FieldGrounding.pick({
  start: true,
  end: true,
  page: true,
  messageId: true,
}).extend({
  status: GroundingStatus.extract(["grounded", "unverifiable", "citation_not_found"]),
  quote: z.string(),
  documentId: z.string().nullable(),
  title: z.string().optional(),
  url: z.string().optional(),
  /** `text.slice(answerStart, answerEnd)` is the part of the answer that cites it. */
  answerStart: z.number(),
  answerEnd: z.number(),
});
export type AnswerCitation = z.infer<typeof AnswerCitation>;
