import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { ChatAnthropic } from "@langchain/anthropic";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { afterAll, beforeEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { Gate, Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { pngPart } from "../../fuzz/samples.ts";
import { callers, PROVIDER_KEY, secretsFor } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";
import { ask, prose, SONNET } from "./rig.ts";

const simulator = new Simulator({ apiKey: PROVIDER_KEY });
const provider = await serveSimulator(simulator);
const secrets = secretsFor(provider);
const { url: baseURL, runtime } = await startMiniflare((await productionBundle()).modules, secrets);
const { key: apiKey, client: preamble } = await callers(baseURL, fetch).newAccount(["messages", "read"]);

const weather = { name: "weather", input: { city: "Oslo" } };
const City = z.object({ city: z.string() });
const runOf = (response) => vi.waitFor(() => preamble.runs.get(response.headers.get("x-ba-turn-id")), 10_000);

beforeEach(() => simulator.reset());
afterAll(async () => {
  await runtime.dispose();
  await provider.close();
});

describe("@anthropic-ai/sdk", () => {
  const client = new Anthropic({ baseURL, apiKey });

  it("creates messages, of which the second reads the cache, and counts their tokens", async () => {
    const { max_tokens, ...body } = ask({ system: prose("rules") });
    const first = await client.messages.create({ ...body, max_tokens });
    const { data, response } = await client.messages.create({ ...body, max_tokens }).withResponse();
    expect(data.usage.cache_read_input_tokens).toBe(first.usage.cache_creation_input_tokens);
    expect(await runOf(response)).toMatchObject({ status: "succeeded", cache: { outcome: "hit" } });
    expect((await client.messages.countTokens(body)).input_tokens).toBe(
      data.usage.cache_read_input_tokens + data.usage.input_tokens,
    );
    expect((await client.models.list()).data.map(({ id }) => id)).toContain(SONNET);
  });

  it("runs a batch, also in beta, and its runs reach the ledger through the job queue", async () => {
    for (const { batches } of [client.messages, client.beta.messages]) {
      const { id } = await batches.create({ requests: [{ custom_id: "a", params: ask() }] });
      const results = await Array.fromAsync(await batches.results(id));
      expect(results).toMatchObject([{ custom_id: "a", result: { type: "succeeded" } }]);
      await vi.waitFor(async () => {
        const { data } = await preamble.runs.list();
        expect(data.filter(({ metadata }) => metadata.batch?.id === id)).toHaveLength(1);
      }, 10_000);
      expect((await batches.delete(id)).id).toBe(id);
    }
  });

  it("streams each delta as it comes", async () => {
    const gate = new Gate();
    simulator.script({ text: "One, and after that two.", deltas: 2, gate });
    const stream = client.messages.stream(ask()).on("text", gate.open);
    expect(await stream.finalText()).toBe("One, and after that two.");
  });

  it("streams a long answer without holding deltas back, and the run has its whole cost", async () => {
    const gate = new Gate();
    simulator.script({ text: `${prose("answer", 20)}The end.`, deltas: 400, after: 390, gate });
    const stream = client.messages.stream(ask());
    let deltas = 0;
    stream.on("text", () => ++deltas === 390 && gate.open());
    expect(await stream.finalText()).toMatch(/The end\.$/);
    expect((await runOf(stream.response)).costUsd).toBe(simulator.bill().costNano / 1e9);
  });

  it("runs a tool loop with thinking", async () => {
    simulator.script({ toolCalls: [weather] }, "It snows.");
    const tools = [{ name: "weather", input_schema: { type: "object" } }];
    const body = ask({
      system: prose("rules"),
      tools,
      thinking: { type: "adaptive", display: "summarized" },
    });
    const { content } = await client.messages.stream(body).finalMessage();
    expect(content.map(({ type }) => type)).toEqual(["thinking", "tool_use"]);
    const result = {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: content[1].id, content: "Snow" }],
    };
    const last = await client.messages.create({
      ...body,
      messages: [...body.messages, { role: "assistant", content }, result],
    });
    expect([last.content.at(-1).text, last.usage.cache_read_input_tokens > 1000]).toEqual([
      "It snows.",
      true,
    ]);
  });

  it("sends an image of 10 MB", async () => {
    const data = pngPart({ base64Length: 10_000_000 }).url.split(",")[1];
    const image = { type: "image", source: { type: "base64", media_type: "image/png", data } };
    await client.messages.create(
      ask({ messages: [{ role: "user", content: [image, { type: "text", text: "What is it?" }] }] }),
    );
    expect(simulator.requests[0].messages[0].content[0].source.data === data).toBe(true);
  });

  it("parses an object, and uses the beta namespace", async () => {
    simulator.script({ json: { city: "Oslo" } }, "Beta.");
    const parsed = await client.messages.parse(ask({ output_config: { format: zodOutputFormat(City) } }));
    expect(parsed.parsed_output).toEqual({ city: "Oslo" });
    expect((await client.beta.messages.create(ask({ betas: ["some-beta"] }))).content.at(-1).text).toBe(
      "Beta.",
    );
  });

  it("retries by itself, and raises the right class for the provider's errors and for Preamble's", async () => {
    simulator.respondWith(() => ({ error: { status: 529, headers: { "retry-after-ms": "1" } } }));
    await expect(client.messages.create(ask())).rejects.toBeInstanceOf(Anthropic.OverloadedError);
    expect(simulator.received).toBe(3);
    await expect(client.withOptions({ apiKey: "pre_wrong" }).messages.create(ask())).rejects.toBeInstanceOf(
      Anthropic.AuthenticationError,
    );
    const missing = await client.messages
      .create(ask({ preamble: { promptId: "none" } }))
      .catch((error) => error);
    expect([missing instanceof Anthropic.NotFoundError, missing.errorCode]).toEqual([true, "not_found"]);
  });

  it.each(["drop", "close", "error"])("sees a stream that was cut by a %s fail", async (fault) => {
    simulator.script({ text: prose("answer", 20), deltas: 100, after: 60, fault });
    const stream = client.messages.stream(ask());
    await expect(stream.finalMessage()).rejects.toThrow();
    const errorCode = fault === "error" ? "provider_overloaded" : "provider_stream_failed";
    expect(await runOf(stream.response)).toMatchObject({ status: "failed", errorCode });
  });

  it("sees a dropped connection as broken, even when it only iterates", async () => {
    simulator.script({ text: prose("answer", 5), fault: "drop" });
    await expect(Array.fromAsync(await client.messages.create(ask({ stream: true })))).rejects.toThrow();
  });

  it("cancels the provider's answer by hanging up, and the run has what was spent", async () => {
    simulator.script({ text: prose("answer"), deltas: 1000, delayMs: 20 });
    const { data, response } = await client.messages.create(ask({ stream: true })).withResponse();
    let deltas = 0;
    for await (const event of data) if (event.delta?.text && ++deltas > 40) break;
    expect(await runOf(response)).toMatchObject({ status: "cancelled", usageComplete: false });
    await vi.waitFor(() => expect(simulator.cancelled).toBe(1), 10_000);
  });
});

describe("@ai-sdk/anthropic", () => {
  const model = createAnthropic({ baseURL: `${baseURL}/v1`, apiKey })(SONNET);

  it("runs a tool loop, and streams", async () => {
    simulator.script({ toolCalls: [weather] }, "It snows.", "Streamed.");
    const tools = { weather: tool({ inputSchema: City, execute: ({ city }) => `Snow in ${city}` }) };
    const { text, steps } = await generateText({
      model,
      system: prose("rules"),
      prompt: "Weather?",
      tools,
      stopWhen: stepCountIs(3),
    });
    expect([text, steps[1].usage.inputTokenDetails.cacheReadTokens > 1000]).toEqual(["It snows.", true]);
    expect(await streamText({ model, prompt: "Again?" }).text).toBe("Streamed.");
  });
});

describe("@langchain/anthropic", () => {
  const model = new ChatAnthropic({ model: SONNET, anthropicApiUrl: baseURL, apiKey });

  it("invokes, calls a tool, and streams", async () => {
    simulator.script("Hello.", { toolCalls: [weather] }, "Streamed.");
    expect((await model.invoke("Hi")).text).toBe("Hello.");
    const called = await model.bindTools([{ name: "weather", schema: City }]).invoke("Weather?");
    expect(called.tool_calls).toMatchObject([{ name: "weather", args: { city: "Oslo" } }]);
    const chunks = await Array.fromAsync(await model.stream("Again?"));
    expect(chunks.map(({ text }) => text).join("")).toBe("Streamed.");
  });
});
