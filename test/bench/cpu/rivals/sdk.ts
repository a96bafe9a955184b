// Hono and the official SDK, with no key check, prompt or log. The client is made once, and streams are read raw.
import { env } from "cloudflare:workers";
import Anthropic from "@anthropic-ai/sdk";
import { Hono } from "hono";
import { streamText } from "hono/streaming";

const client = new Anthropic({ apiKey: env.ANTHROPIC_API_KEY, baseURL: env.ANTHROPIC_BASE_URL });

export default new Hono().post("/", async (c) => {
  const request = await c.req.json();
  const answer = await client.messages.create(request);
  if (!request.stream) return c.json(answer);
  return streamText(c, async (stream) => {
    for await (const event of answer) {
      if (event.type === "content_block_delta") await stream.write(event.delta.text);
    }
  });
});
