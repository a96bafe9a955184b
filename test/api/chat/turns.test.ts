import { afterEach, describe, expect, test, vi } from "vitest";
import { ChatResult, MessagePage, SessionDetail } from "../../../src/contract/sessions.ts";
import { Gate } from "../../../src/simulator/index.ts";
import { sleep } from "../../../src/store/sleep.ts";
import { chatOf, deployment, SESSIONS, user, words } from "./rig.ts";

vi.mock("../../../src/store/sleep.ts");
afterEach(() => vi.useRealTimers());

const sentTexts = (request) =>
  request.messages.map(({ content }) => content.map((block) => block.text).join(""));

describe("a turn", () => {
  test("starts a session at a Location, and resumes it without one", async () => {
    const app = deployment();
    const first = await app.call("POST", SESSIONS, {
      messages: [user("m1")],
      userId: "ana",
      metadata: { plan: "pro" },
    });
    const location = first.headers.get("location");
    expect([first.status, location]).toEqual([
      201,
      `/v1/agents/ag_0000000000000001/sessions/${first.body.sessionId}`,
    ]);
    expect(first.headers.get("x-ba-turn-id")).toBe(ChatResult.parse(first.body).id);
    const second = await app.call("POST", location, { message: user("m2") });
    expect([second.status, second.headers.get("location")]).toEqual([200, null]);

    const session = SessionDetail.parse((await app.call("GET", location)).body);
    expect(session).toMatchObject({ messageCount: 4, userId: "ana", lastMessagePreview: second.body.text });
    const { data } = MessagePage.parse((await app.call("GET", `${location}/messages`)).body);
    expect(data[3].metadata.blazingAgents.usage).toMatchObject({
      turnId: second.body.id,
      userId: "ana",
      metadata: { plan: "pro" },
      outputTokens: second.body.usage.outputTokens,
    });
  });

  test("sees the three turns before it, in order", async () => {
    const { app, sessionId } = await chatOf(4);
    expect(sentTexts(app.lastRequest())).toEqual(["q1", "a1", "q2", "a2", "q3", "a3", "q4"]);
    expect(await app.texts(sessionId, app.isolate())).toEqual([
      "q1",
      "a1",
      "q2",
      "a2",
      "q3",
      "a3",
      "q4",
      "a4",
    ]);
  });

  test("that runs beside another is refused before any spend, and so are deletes", async () => {
    const app = deployment();
    const { id: agentId } = await app.client.agents.create({ name: "Support" });
    const gate = new Gate();
    app.simulator.script({ text: "one two", deltas: 2, gate });
    const running = await app.client.chat({ agentId, message: "first" });
    const { sessionId } = running;
    await expect(app.say({ agentId, sessionId, message: "second" }, app.isolate())).rejects.toMatchObject({
      code: "session_busy",
      details: { reason: "turn_running" },
    });
    await expect(app.client.sessions.delete(sessionId, { agentId })).rejects.toMatchObject({
      code: "session_busy",
    });
    await expect(app.client.agents.delete(agentId)).rejects.toMatchObject({ code: "agent_busy" });
    gate.open();
    expect(await running.text).toBe("one two");
    expect(app.simulator.received).toBe(1);
  });

  test("that is sent straight after Stop waits until the server has seen the hang-up", async () => {
    const { app, sessionId } = await chatOf(1);
    app.simulator.script({ fault: "stall" }, "a3");
    const stopped = await app.client.chat({ sessionId, message: "q2" });
    vi.mocked(sleep).mockImplementationOnce(async () => {
      await stopped.textStream.cancel();
      await app.idle();
    });
    await app.say({ sessionId, message: "q3" }, app.isolate());
    await expect(stopped.result).rejects.toMatchObject({ code: "request_aborted" });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q3", "a3"]);
  });

  test.each(["error", "close", "drop"])(
    "that fails mid-stream (%s) is metered and changes nothing",
    async (fault) => {
      const { app, sessionId } = await chatOf(1);
      app.simulator.script({ text: "half an answer", deltas: 3, fault }, "a2");
      await expect(app.say({ sessionId, message: user("q2") })).rejects.toMatchObject({ retryable: true });
      expect(await app.texts(sessionId)).toEqual(["q1", "a1"]);
      expect(await app.say({ sessionId, message: user("q2") })).toMatchObject({
        text: "a2",
        replayed: false,
      });
      await app.idle();
      const { data } = (await app.call("GET", `/v1/runs?sessionId=${sessionId}&status=failed`)).body;
      expect(data.map((run) => run.usage.inputTokens > 0)).toEqual([true]);
    },
  );

  test("whose caller leaves after two deltas is cancelled upstream, and frees the session", async () => {
    const { app, sessionId } = await chatOf(1);
    app.simulator.script({ text: "one two three", deltas: 3, fault: "stall", after: 2 }, "a3");
    const reader = (await app.client.chat({ sessionId, message: "q2" })).textStream.getReader();
    await reader.read();
    await reader.read();
    await reader.cancel();
    await vi.waitFor(() => expect(app.simulator.cancelled).toBe(1));
    await app.idle();
    await app.say({ sessionId, message: "q3" });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q3", "a3"]);
    expect((await app.call("GET", "/v1/runs?status=cancelled")).body.data).toHaveLength(1);
  });

  test("that is refused makes no session, and one that fails later leaves a usable one", async () => {
    const app = deployment();
    const tooLong = await app.call("POST", SESSIONS, {
      message: user("m", words(900)),
      maxTokens: 10,
      budget: { window: 500 },
    });
    expect([tooLong.body.error.code, tooLong.headers.get("location")]).toEqual(["budget_exceeded", null]);
    expect((await app.client.sessions.list()).data).toEqual([]);

    app.simulator.script({ fault: "drop" }, "a1");
    const { sessionId, result } = await app.client.chat({ message: "lost" });
    await expect(result).rejects.toThrow();
    expect(await app.client.sessions.get(sessionId)).toMatchObject({
      messageCount: 0,
      lastMessagePreview: null,
    });
    await app.say({ sessionId, message: "q1" });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1"]);
  });

  test("keeps its lease while it runs, and stops once it has lost it", async () => {
    const { app, sessionId } = await chatOf(1);
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    app.simulator.script({ fault: "stall" }, "a3");
    const slow = await app.client.chat({ sessionId, message: "q2" });
    for (let n = 0; n < 6; n++) {
      app.advance(20_000);
      await vi.advanceTimersByTimeAsync(20_000);
    }
    await expect(app.say({ sessionId, message: "q3" })).rejects.toMatchObject({ code: "session_busy" });
    app.advance(61_000);
    await app.say({ sessionId, message: "q3" });
    await vi.advanceTimersByTimeAsync(20_000);
    await expect(slow.result).rejects.toMatchObject({ code: "session_version_mismatch" });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q3", "a3"]);
  });

  test.each([
    [{}, "/messages"],
    [{ message: user("m", " \n") }, "/message/parts"],
    [{ message: user("m", "\ud83d") }, "/message/parts/0/text"],
    [{ messages: [user("m"), user("m")] }, "/messages/1/id"],
    [{ messages: [user("m"), { ...user("a"), role: "assistant" }, user("n")] }, "/messages/1"],
    [{ message: { ...user("m"), role: "system" } }, "/message/role"],
    [{ message: user("m"), variables: {} }, "/variables"],
    [{ message: user("m"), functions: [] }, "/functions"],
    [{ toolResults: [{ toolCallId: "t", output: 1 }] }, "/toolResults"],
  ])("with the body %j is refused at %s", async (body, param) => {
    const app = deployment();
    expect(await app.call("POST", SESSIONS, body)).toMatchObject({ status: 400, body: { error: { param } } });
    expect([app.simulator.received, (await app.client.sessions.list()).data]).toEqual([0, []]);
  });
});

describe("a retry", () => {
  test("with the same message id gets the stored answer, also from KV, and other input a conflict", async () => {
    const { app, sessionId, results } = await chatOf(2);
    await app.settle();
    const again = await app.client.chat({ sessionId, message: user("q1") });
    expect(await again.result).toEqual({ ...results[0], replayed: true });
    expect(await Array.fromAsync(again.textStream)).toEqual(["a1"]);
    await expect(app.say({ sessionId, message: user("q1", "other") })).rejects.toMatchObject({
      code: "message_id_conflict",
    });
    expect([app.simulator.received, await app.texts(sessionId)]).toEqual([2, ["q1", "a1", "q2", "a2"]]);
  });

  test("of the turn that made the session makes no second one, and keys belong to their user", async () => {
    const app = deployment();
    const request = { message: "hello", idempotencyKey: "k1" };
    const first = await app.say(request);
    expect(await app.say(request, app.isolate())).toEqual({ ...first, replayed: true });
    await expect(app.say({ ...request, message: "other" })).rejects.toMatchObject({
      code: "message_id_conflict",
      details: { sessionId: first.sessionId },
    });
    expect((await app.say({ ...request, userId: "ana" })).sessionId).not.toBe(first.sessionId);
    await app.idle();
    expect([app.simulator.received, (await app.call("GET", "/v1/runs")).body.data.length]).toEqual([2, 2]);
  });

  test("never joins two new sessions because their first messages are alike", async () => {
    const app = deployment();
    const [one, other] = [
      await app.say({ message: user("1", "Hi") }),
      await app.say({ message: user("1", "Hi") }),
    ];
    expect(one.sessionId).not.toBe(other.sessionId);
  });
});

describe("regenerate", () => {
  const trigger = "regenerate-message";

  test("replaces the last answer, or cuts back to the one that is named", async () => {
    const { app, sessionId, results } = await chatOf(3);
    app.simulator.script("b3", "b2");
    await app.say({ sessionId, trigger, message: user("q3") });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q2", "a2", "q3", "b3"]);
    await app.say({ sessionId, trigger, messageId: results[1].messageId, message: user("q2", "edited") });
    expect(sentTexts(app.lastRequest())).toEqual(["q1", "a1", "edited"]);
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "edited", "b2"]);
    expect((await app.client.sessions.get(sessionId)).messageCount).toBe(4);
  });

  test("keeps the old answer when it fails or has no target", async () => {
    const { app, sessionId, path } = await chatOf(2);
    app.simulator.script({ fault: "drop" });
    await expect(app.say({ sessionId, trigger, message: user("q2") })).rejects.toThrow();
    const codeOf = async (to, body) => (await app.call("POST", to, { trigger, ...body })).body.error.code;
    expect(await codeOf(path, { messageId: "q2", message: user("q2") })).toBe("message_not_found");
    expect(await codeOf(path, { message: user("q1") })).toBe("message_id_conflict");
    expect(await codeOf(SESSIONS, { message: user("q1") })).toBe("invalid_request");
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q2", "a2"]);
  });

  test("of a message that never got its answer adds it, and loses no earlier turn", async () => {
    const { app, sessionId } = await chatOf(1);
    app.simulator.script({ fault: "drop" }, "a2");
    await expect(app.say({ sessionId, message: user("q2") })).rejects.toThrow();
    await app.say({ sessionId, trigger, message: user("q2") });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q2", "a2"]);
  });

  test("runs once for a key, and a late retry does not bring back what it replaced", async () => {
    const { app, sessionId } = await chatOf(1);
    const original = { sessionId, message: user("q2"), idempotencyKey: "k1" };
    const { messageId } = await app.say(original);
    const request = { ...original, trigger, messageId, idempotencyKey: "k2" };
    const second = await app.say(request);
    expect(await app.say(request)).toEqual({ ...second, replayed: true });
    await expect(app.say(original)).rejects.toMatchObject({ code: "message_id_conflict" });
    expect(app.simulator.received).toBe(3);
  });
});
