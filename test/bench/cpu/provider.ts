// A Messages API that costs little, run as its own process. It answers only a request that holds all its input.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { CONVERSATION, DOCUMENT, deltasFor, PROMPT, REQUEST, TICKET, WORKLOADS } from "./workloads.ts";

const textOf = (content) =>
  typeof content === "string" ? content : content.map(({ text }) => text).join("");
const frame = (type, fields = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

/** A marked system text, and any conversation after it, is read from the cache, as it would be under steady traffic. */
function usageOf({ system, messages }, input, outputTokens) {
  const systemTokens = Math.ceil(textOf(system).length / 4) + (messages.length > 1 ? 190_000 : 0);
  const blocks = [system, ...messages.map(({ content }) => content)].flat();
  const cached = blocks.some((block) => block.cache_control) ? systemTokens : 0;
  return {
    input_tokens: Math.ceil(input.length / 4) + systemTokens - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
    output_tokens: outputTokens,
  };
}

/** Each write is its own HTTP chunk, which workerd hands to a Worker as its own read. */
async function stream(response, message, deltas, { gapMs, burst = 1 }) {
  const { usage, stop_reason } = message;
  const opening = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(frame("message_start", { message: opening }));
  response.write(frame("content_block_start", { index: 0, content_block: { type: "text", text: "" } }));
  const frames = deltas.map((text) =>
    frame("content_block_delta", { index: 0, delta: { type: "text_delta", text } }),
  );
  while (frames.length > 0) {
    if (gapMs) await sleep(gapMs);
    response.write(frames.splice(0, burst).join(""));
  }
  response.write(frame("content_block_stop", { index: 0 }));
  response.write(frame("message_delta", { delta: { stop_reason, stop_sequence: null }, usage }));
  response.end(frame("message_stop"));
}

const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  const body = await json(request);
  const input = textOf(body.messages.at(-1).content);
  const [ticket, name] = TICKET.exec(input) ?? [];
  const workload = WORKLOADS[name];
  const isWhole =
    textOf(body.system).includes(PROMPT.system) &&
    input.endsWith(REQUEST) &&
    (!workload?.conversation || body.messages.length === CONVERSATION.length + 1) &&
    (!workload?.document || input.startsWith(DOCUMENT, input.indexOf(ticket) + ticket.length));
  if (!workload || !isWhole) return response.writeHead(400).end("Some of the input is missing.");

  const deltas = deltasFor(ticket, workload);
  const message = {
    id: "msg_bench",
    type: "message",
    role: "assistant",
    model: body.model,
    content: [{ type: "text", text: deltas.join("") }],
    stop_reason: "end_turn",
    stop_sequence: null,
    usage: usageOf(body, input, deltas.length * 2),
  };
  if (body.stream) return stream(response, message, deltas, workload);
  if (workload.gapMs) await sleep(workload.gapMs * deltas.length);
  response.setHeader("content-type", "application/json").end(JSON.stringify(message));
});

server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on("disconnect", () => process.exit());
