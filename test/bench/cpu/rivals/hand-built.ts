// What a team would build, and build well: the key and the prompt in one D1 batch, the AI SDK, a log row afterwards.
import { env } from "cloudflare:workers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { generateText, streamText } from "ai";
import { Hono } from "hono";

const anthropic = createAnthropic({ apiKey: env.ANTHROPIC_API_KEY, baseURL: `${env.ANTHROPIC_BASE_URL}/v1` });

export default new Hono().post("/", async (c) => {
  const { promptId, variables, documents = [], stream } = await c.req.json();
  const { DB } = c.env;
  const token = new TextEncoder().encode(c.req.header("authorization")?.replace("Bearer ", ""));
  const hash = Buffer.from(await crypto.subtle.digest("SHA-256", token)).toString("hex");
  const found = await DB.batch([
    DB.prepare("SELECT id FROM api_keys WHERE hash = ?").bind(hash),
    DB.prepare("SELECT model, system, template FROM templates WHERE name = ?").bind(promptId),
  ]);
  const [key, prompt] = found.map(({ results }) => results[0]);
  if (!key || !prompt) return c.json({ error: "No such key or prompt." }, 404);

  const startedAt = Date.now();
  const log = ({ usage }) => {
    const row = [key.id, promptId, usage.inputTokens, usage.outputTokens, startedAt, Date.now() - startedAt];
    c.executionCtx.waitUntil(
      DB.prepare("INSERT INTO log VALUES (?, ?, ?, ?, ?, ?)")
        .bind(...row)
        .run(),
    );
  };
  const input = prompt.template.replace(/{{(\w+)}}/g, (_, name) => variables[name]);
  const content = [...documents, { text: input }].map(({ text }) => ({ type: "text", text }));
  const call = {
    model: anthropic(prompt.model),
    maxOutputTokens: 1024,
    instructions: prompt.system,
    messages: [{ role: "user", content }],
  };
  if (stream) return streamText({ ...call, onFinish: log }).toTextStreamResponse();
  const result = await generateText(call);
  log(result);
  return c.json({ text: result.text, usage: result.usage });
});
