import { AbstractChat, lastAssistantMessageIsCompleteWithToolCalls, validateUIMessages } from "ai";
import { expect, test, vi } from "vitest";
import { chatRoute } from "../../../examples/chat/route.ts";
import { sessionTransport } from "../../../examples/chat/transport.ts";
import { AnswerMetadata } from "../../../src/contract/sessions.ts";
import { deployment, SESSIONS, textsOf, user } from "./rig.ts";

/** What `useChat` wraps, with a plain list in place of React's state. */
class Chat extends AbstractChat {}

function browser(app, options = {}) {
  const state = {
    status: "ready",
    messages: [],
    pushMessage: (message) => state.messages.push(message),
    popMessage: () => state.messages.pop(),
    replaceMessage: (index, message) => state.messages.splice(index, 1, message),
    snapshot: (value) => structuredClone(value),
  };
  const transport = sessionTransport((path, init) =>
    chatRoute(app.client, "ana", new Request(`http://app.test${path}`, init)),
  );
  return new Chat({ state, transport, ...options });
}

async function stored(app) {
  const { data } = await app.client.sessions.list({ userId: "ana" });
  expect(data).toHaveLength(1);
  return validateUIMessages({ messages: await app.client.sessions.transcript(data[0].id) });
}

test("the stream's events come in the documented order", async () => {
  const app = deployment();
  app.simulator.script({ text: "one two", deltas: 2 });
  const response = await app.send("POST", SESSIONS, { messages: [user("m")] });
  expect(response.headers.get("x-vercel-ai-ui-message-stream")).toBe("v1");
  const events = (await response.text()).trim().split("\n\n");
  expect(events.map((event) => /"type":"([^"]+)"/.exec(event)?.[1] ?? event)).toEqual([
    "start",
    "text-start",
    "text-delta",
    "text-delta",
    "text-end",
    "finish",
    "data: [DONE]",
  ]);
});

test("the AI SDK sends, retries a failure and regenerates, and holds what the session holds", async () => {
  const app = deployment();
  const chat = browser(app);
  app.simulator.script("a1", { fault: "drop" }, "a2", "b2");
  await chat.sendMessage({ text: "q1", metadata: { tab: 1 } });
  await chat.sendMessage({ text: "q2" });
  expect(chat.status).toBe("error");
  await chat.regenerate();
  expect(textsOf(chat.messages)).toEqual(["q1", "a1", "q2", "a2"]);
  await chat.regenerate({ messageId: chat.lastMessage.id });
  expect(textsOf(chat.messages)).toEqual(["q1", "a1", "q2", "b2"]);
  const summary = (messages) => messages.map(({ id, metadata }) => ({ id, metadata }));
  expect(summary(await stored(app))).toEqual(summary(chat.messages));
  AnswerMetadata.parse(chat.lastMessage.metadata);
});

test("regenerate() answers the last message anew, and replaces nothing when that message never arrived", async () => {
  const app = deployment();
  const chat = browser(app);
  app.simulator.script("a1", "b1", "a2");
  await chat.sendMessage({ text: "q1" });
  await chat.regenerate();
  await app.call("POST", "/v1/agents/default/disable");
  await chat.sendMessage({ text: "q2" });
  await app.call("POST", "/v1/agents/default/enable");
  await chat.regenerate();
  expect(textsOf(await stored(app))).toEqual(["q1", "b1", "q2", "a2"]);
});

test("a message that got a 429 is added by regenerate(), and the turn before it stays", async () => {
  const app = deployment({ vars: { PREAMBLE_REQUESTS_PER_MINUTE: "1" } });
  const chat = browser(app);
  app.simulator.script("a1", "a2");
  await chat.sendMessage({ text: "first" });
  await chat.sendMessage({ text: "second" });
  expect(chat.error.message).toBe("rate_limited");
  // Each isolate counts requests for itself.
  app.client = app.isolate().client;
  await chat.regenerate();
  expect(textsOf(chat.messages)).toEqual(["first", "a1", "second", "a2"]);
  const { sessionId } = chat.lastMessage.metadata.result;
  expect(await app.texts(sessionId, app.isolate())).toEqual(textsOf(chat.messages));
});

test("regenerate() retries a first message that never arrived", async () => {
  const app = deployment();
  const chat = browser(app);
  app.simulator.script("a1");
  await app.call("POST", "/v1/agents/default/disable");
  await chat.sendMessage({ text: "q1" });
  await app.call("POST", "/v1/agents/default/enable");
  await chat.regenerate();
  expect(textsOf(await stored(app))).toEqual(["q1", "a1"]);
});

test("the AI SDK runs a tool loop of two steps inside one message", async () => {
  const app = deployment();
  await app.client.agents.update("default", { tools: [{ name: "double", inputSchema: { type: "object" } }] });
  const chat = browser(app, {
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
    onToolCall: ({ toolCall: { toolCallId, input } }) =>
      void chat.addToolOutput({ toolCallId, output: input.n * 2 }),
  });
  app.simulator.script(...[1, 2].map((n) => ({ toolCalls: [{ name: "double", input: { n } }] })), "Four.");
  await chat.sendMessage({ text: "Twice, twice." });
  await vi.waitFor(() =>
    expect([textsOf(chat.messages), chat.status]).toEqual([["Twice, twice.", "Four."], "ready"]),
  );
  expect(app.lastRequest().messages.at(-1).content[0].content).toContain("\n4\n");
  const outputs = (await stored(app)).flatMap(({ parts }) => parts.flatMap((part) => part.output ?? []));
  expect([outputs, app.simulator.received]).toEqual([[2, 4], 3]);
});
