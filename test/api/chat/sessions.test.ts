import { describe, expect, test, vi } from "vitest";
import { SessionPage } from "../../../src/contract/sessions.ts";
import { chatOf, deployment, textsOf, user } from "./rig.ts";

describe("the prefix", () => {
  const systemOf = (app) =>
    app
      .lastRequest()
      .system.map(({ text }) => text)
      .join("|");
  const tutor = { name: "tutor", system: "Teach {{subject}}.", template: "Explain {{topic}}." };
  const opening = { promptId: "tutor", variables: { subject: "botany", topic: "moss" } };

  test("is fixed by the first turn, whatever happens to the agent and the prompt", async () => {
    const app = deployment();
    await app.client.agents.update("default", { instructions: "Be brief.", maxTokens: 700 });
    const prompt = await app.client.prompts.create(tutor);
    const { sessionId, prefixSignature, promptRef } = await app.say(opening);
    await app.client.agents.update("default", { instructions: "Be long.", maxTokens: 900 });
    await app.client.prompts.update(prompt.id, { system: "Sell {{subject}}.", template: "Now {{topic}}." });
    expect(await app.say({ sessionId, promptId: "tutor", variables: { topic: "ferns" } })).toMatchObject({
      prefixSignature,
    });
    await app.client.prompts.delete(prompt.id);
    await app.settle();
    const last = await app.say({ sessionId, message: "And algae?" }, app.isolate());
    expect(systemOf(app)).toMatch(/^Be brief\..*Teach botany\.$/s);
    expect(app.lastRequest().max_tokens).toBe(700);
    expect((await app.texts(sessionId)).filter((_, n) => n % 2 === 0)).toEqual([
      "Explain moss.",
      "Now ferns.",
      "And algae?",
    ]);
    expect((await app.client.sessions.get(sessionId)).agentConfig.instructions).toBe("Be brief.");
    await vi.waitFor(async () =>
      expect((await app.call("GET", `/v1/runs/${last.id}`)).body).toMatchObject({
        promptId: prompt.id,
        promptRef,
        sessionId,
      }),
    );
  });

  test("takes another prompt's system text only with refresh, which regenerating undoes", async () => {
    const app = deployment();
    await app.client.prompts.create(tutor);
    await app.client.prompts.create({ name: "critic", system: "Find faults." });
    await app.client.prompts.create({ name: "shorter", template: "Shorter, please." });
    const { sessionId, messageId } = await app.say(opening);
    await app.say({ sessionId, promptId: "shorter" });
    const critic = { sessionId, promptId: "critic", message: "Is it right?" };
    await expect(app.say(critic)).rejects.toMatchObject({ param: "/promptId" });
    await expect(app.say({ ...opening, sessionId, message: "both" })).rejects.toMatchObject({
      param: "/messages",
    });
    await app.say({ ...critic, refresh: true });
    await app.say({ sessionId, message: "Go on." });
    expect(systemOf(app)).toMatch(/^Find faults/);
    await app.say({ sessionId, trigger: "regenerate-message", messageId, message: "Again." });
    await app.settle();
    await app.say({ sessionId, message: "More." }, app.isolate());
    expect(systemOf(app)).toContain("Teach botany.");
    expect(app.inKv()).not.toContain("Find faults");
  });
});

test("a refresh to a model with another tokenizer counts the history again", async () => {
  const app = deployment();
  const historyTokens = async (model, change) => {
    await app.client.agents.update("default", { model });
    const { sessionId } = await app.say({ message: "Internationalisation considerations. ".repeat(40) });
    await app.client.agents.update("default", { model: "claude-sonnet-5-6" });
    const { budget } = await app.say({ sessionId, message: "Go on.", ...change });
    return budget.sections.find(({ name }) => name === "history").tokens;
  };
  app.simulator.respondWith(() => ({ text: "Yes.", thinkingTokens: 0 }));
  const native = await historyTokens("claude-sonnet-5-6");
  expect(await historyTokens("claude-haiku-4-5")).not.toBe(native);
  expect(await historyTokens("claude-haiku-4-5", { refresh: true })).toBe(native);
});

describe("reading and deleting", () => {
  test.each([1, 2, 3, 50])("pages of %i go back and forward through every message once", async (limit) => {
    const { app, sessionId } = await chatOf(2);
    app.simulator.script("a3");
    await app.say({ sessionId, messages: [user("x"), user("y"), user("z")] });
    const all = ["q1", "a1", "q2", "a2", "x", "y", "z", "a3"];
    const read = (query) => app.client.sessions.messages(sessionId, { limit, ...query });
    const back = [await read()];
    while (back[0].nextCursor) back.unshift(await read({ cursor: back[0].nextCursor }));
    expect(back.flatMap(({ data }) => textsOf(data))).toEqual(all);
    const forward = [back[0], await read({ after: back[0].latestCursor })];
    while (forward.at(-1).nextCursor) forward.push(await read({ after: forward.at(-1).nextCursor }));
    expect(forward.flatMap(({ data }) => textsOf(data))).toEqual(all);
  });

  test("a poll sees a regenerated answer, and a cursor works only in its own session", async () => {
    const { app, sessionId } = await chatOf(2);
    const { latestCursor: after } = await app.client.sessions.messages(sessionId);
    expect(await app.client.sessions.messages(sessionId, { after })).toEqual({
      data: [],
      nextCursor: null,
      latestCursor: null,
    });
    app.simulator.script("b2");
    await app.say({ sessionId, trigger: "regenerate-message", message: user("q2") });
    expect(textsOf((await app.client.sessions.messages(sessionId, { after })).data)).toEqual(["q2", "b2"]);
    const other = await app.say({ message: "hi" });
    await expect(app.client.sessions.messages(other.sessionId, { after })).rejects.toMatchObject({
      code: "invalid_cursor",
    });
  });

  test("the list has the last updated first, and filters by user", async () => {
    const app = deployment();
    const ids = [];
    for (const userId of ["ana", "", "ana"]) ids.push((await app.say({ message: "hi", userId })).sessionId);
    await app.say({ sessionId: ids[0], message: "again" });
    const listed = async (query) =>
      (await Array.fromAsync(app.client.sessions.list({ limit: 1, ...query }))).map(({ id }) => id);
    expect(await listed()).toEqual([ids[0], ids[2], ids[1]]);
    expect([await listed({ userId: "ana" }), await listed({ userId: "" })]).toEqual([
      [ids[0], ids[2]],
      [ids[1]],
    ]);
    SessionPage.parse(await app.client.sessions.list());
  });

  test("another user, account or agent finds no session on any route", async () => {
    const app = deployment();
    const { id: agentId } = await app.client.agents.create({ name: "Other" });
    const anas = await app.say({ message: "hi", userId: "ana" });
    const shared = await app.say({ message: "hi" });
    const strangers = [
      [app.client.forUser("bo"), anas.sessionId],
      [app.client.forUser("ana"), shared.sessionId],
      [(await app.newAccount()).client, shared.sessionId],
      [app.client, shared.sessionId, { agentId }],
    ];
    for (const [{ chat, sessions }, sessionId, options] of strangers) {
      const tries = [
        chat({ sessionId, message: "x", ...options }),
        ...["get", "messages", "delete"].map((name) => sessions[name](sessionId, options)),
      ];
      expect((await Promise.allSettled(tries)).map(({ reason }) => reason?.code)).toEqual(
        Array(4).fill("not_found"),
      );
      expect((await sessions.list(options)).data.map(({ id }) => id)).not.toContain(sessionId);
    }
    expect(await app.texts(anas.sessionId, { client: app.client.forUser("ana") })).toHaveLength(2);
  });

  test("a delete can be repeated, and the session is then gone", async () => {
    const { app, sessionId } = await chatOf(1);
    await app.client.sessions.delete(sessionId);
    await app.client.sessions.delete(sessionId);
    await expect(app.say({ sessionId, message: "hi" })).rejects.toMatchObject({ code: "not_found" });
  });
});
