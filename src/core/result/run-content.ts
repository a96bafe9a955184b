import { z } from "zod";
import { CallOptions } from "../call.ts";
import { JsonObject } from "../lib/json.ts";
import { RunResult } from "./result.ts";

const { text, object, toolCalls, history, grounding } = RunResult.shape;

/** All that a caller and the model wrote in one run. It is stored as it is, so later releases must read it. */
export const RunContent = z.object({
  call: z.object(CallOptions.shape).describe("As in the body of a generation, before any trimming."),
  turn: z
    .object({ earlierTurns: z.int(), toolResults: z.array(JsonObject), images: z.array(JsonObject) })
    .optional()
    .describe("What else a chat turn brought. The turns before it are in its session."),
  messagesBody: z
    .string()
    .nullable()
    .optional()
    .describe("The body of a call to `/v1/messages`, as it was sent. Null if it was over 15 MiB."),
  followsTemplate: z
    .literal(true)
    .optional()
    .describe("Its stored prompt has a template, which goes ahead of the messages in `messagesBody`."),
  answer: z.object({ text, object, toolCalls, history, grounding }),
  error: z.string().nullable().describe("The reason that the caller got, in full."),
});
export type RunContent = z.infer<typeof RunContent>;
