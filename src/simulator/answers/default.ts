import { type MessageRequest, textOf } from "../request/wire.ts";
import type { Answer } from "../script.ts";
import { instanceOf } from "./instance.ts";

export function defaultAnswer(request: MessageRequest): Answer {
  const schema = request.output_config.format?.schema;
  if (schema) return { json: instanceOf(schema, schema) };
  const asked = textOf(request.messages.at(-1)?.content ?? [])
    .slice(-120)
    .toWellFormed();
  return { text: `This is a simulated answer to: ${asked}` };
}
