import { describe, expect, test } from "vitest";
import { dice, SCALE, SEED } from "../../fuzz/dice.ts";
import { chatOf, deployment, user, words } from "./rig.ts";

const tools = [{ name: "look", inputSchema: { type: "object" } }];
const calling = (id) => ({ toolCalls: [{ id, name: "look", input: {} }] });
const output = {
  type: "object",
  schema: { type: "object", properties: { n: { type: "integer", minimum: 1 } }, required: ["n"] },
};

/** For each earlier answer in the last request, whether it came with its thinking. */
const thought = (app) =>
  app
    .lastRequest()
    .messages.filter(({ role }) => role === "assistant")
    .map(({ content }) => content[0].type === "thinking");

const exported = async ({ client }) => (await Array.fromAsync(client.transfer.export())).join("");

// The simulator refuses thinking whose prefix has changed, and a gap in the series.
describe("thinking", () => {
  test("goes back with every turn, and the budget counts it as the provider bills it", async () => {
    const { app, sessionId } = await chatOf(1);
    app.simulator.script({ text: "a2", thinkingTokens: 3000 });
    await app.say({ sessionId, message: "q2" });
    await app.settle();
    const { usage, budget } = await app.say({ sessionId, message: "q3" }, app.isolate());
    expect(thought(app)).toEqual([true, true]);
    const { outputTokens, ...input } = usage;
    const billed = Object.values(input).reduce((sum, tokens) => sum + tokens);
    expect(billed).toBeGreaterThan(3000);
    expect(budget.used / billed).toBeCloseTo(1, 1);
    expect(JSON.stringify(await app.client.sessions.transcript(sessionId))).not.toContain('signature":');
  });

  test.each([
    ["a refresh that changes nothing", { refresh: true }, {}, [true, true, true]],
    [
      "a refresh that changes the instructions",
      { refresh: true },
      { instructions: "New rules." },
      [false, false, true],
    ],
    [
      "a refresh that changes the model",
      { refresh: true },
      { model: "claude-opus-5-6" },
      [false, false, true],
    ],
  ])("after %s", async (_, change, settings, expected) => {
    const { app, sessionId } = await chatOf(2);
    await app.client.agents.update("default", { name: "Edited", ...settings });
    await app.say({ sessionId, message: "q3", ...change });
    await app.say({ sessionId, message: "q4" });
    expect([thought(app), app.simulator.received]).toEqual([expected, 4]);
  });

  test("goes before any turn does when the history is over its room, and stays out", async () => {
    const app = deployment();
    app.simulator.script({ text: "a1", thinkingTokens: 3000 });
    const { sessionId } = await app.say({ message: "q1" });
    const small = { maxTokens: 400, budget: { window: 3000 } };
    expect(await app.say({ sessionId, message: "q2", ...small })).toMatchObject({ turnsLeftOut: 0 });
    await app.say({ sessionId, message: "q3" });
    expect([thought(app), app.simulator.received]).toEqual([[false, true], 3]);
  });

  test("that came after a repair, or from a fallback model, is not kept", async () => {
    const app = deployment();
    await app.client.agents.update("default", { fallbackModels: ["claude-opus-5-6"] });
    const answer = { json: { n: 1 } };
    app.simulator.script(
      answer,
      { json: { n: 0 } },
      answer,
      { error: { status: 529 } },
      answer,
      answer,
      answer,
    );
    const { sessionId } = await app.say({ message: "q1", output });
    const models = [];
    for (const message of ["q2", "q3", "q4", "q5"])
      models.push((await app.say({ sessionId, message, output })).model);
    expect(models[1]).toBe("claude-opus-5-6");
    expect([thought(app), app.simulator.received]).toEqual([[true, false, false, true], 7]);
  });

  test("of a fallback model's tool call goes back with the result", async () => {
    const app = deployment();
    await app.client.agents.update("default", { tools, fallbackModels: ["claude-opus-5-6"] });
    app.simulator.script({ error: { status: 529 } }, calling("t1"));
    const { sessionId } = await app.say({ message: "Look." });
    await app.say({ sessionId, toolResults: [{ toolCallId: "t1", output: 1 }] });
    await app.say({ sessionId, message: "Thanks." });
    expect([thought(app), app.simulator.received]).toEqual([[true, true], 4]);
  });

  test.each([
    ["is bound to a different conversation", (file) => file.replaceAll('"text":"q1"', '"text":"edited"')],
    ["has a signature that is not valid", (file) => file.replace('"signature":"', '"signature":"9')],
  ])("that %s costs one refused request, once, and no failed run", async (_, edit) => {
    const { app: source, sessionId } = await chatOf(2);
    const app = deployment();
    await app.client.transfer.import(edit(await exported(source)));
    // This answer has no thinking of its own to show that the rest was dropped.
    app.simulator.script({ text: "a3", thinkingTokens: 0 });
    for (const message of ["q3", "q4", "q5"]) await app.say({ sessionId, message }, app.isolate());
    expect([thought(app), app.simulator.received]).toEqual([[false, false, false, true], 4]);
    await app.idle();
    expect((await app.call("GET", "/v1/runs?status=failed")).body.data).toEqual([]);
  });

  test("in an open loop is left behind in another account, whose tag changes the prefix", async () => {
    const app = deployment();
    await app.client.agents.update("default", { tools });
    app.simulator.script(calling("t1"));
    const { sessionId } = await app.say({ message: "Look." });
    const other = await app.newAccount();
    await other.client.transfer.import(await exported(app));
    await app.say({ sessionId, toolResults: [{ toolCallId: "t1", output: "Found." }] }, other);
    expect([thought(app), app.simulator.received]).toEqual([[false], 2]);
    expect(app.lastRequest().messages.at(-1).content[0].text).toContain("Found.");
  });
});

test.each(Array.from({ length: 4 * SCALE }, (_, at) => SEED * 1000 + at))(
  "whatever a session does, the provider never refuses its thinking (seed %i)",
  async (seed) => {
    const { pick, chance, between } = dice(seed);
    const app = deployment();
    await app.client.agents.update("default", { tools, fallbackModels: ["claude-opus-5-6"] });
    let [answered, withThinking] = [0, 0];
    app.simulator.respondWith(({ output_config: config, model }) => {
      answered++;
      const thinkingTokens = pick([0, 20, 20, 200]);
      if (model !== "claude-opus-5-6" && chance(0.1)) return { error: { status: 529 } };
      if (chance(0.35)) return { ...calling(`t${answered}`), text: pick(["", "Looking."]), thinkingTokens };
      if (config?.format) return { json: { n: pick([0, 1, 1]) }, thinkingTokens };
      if (chance(0.1)) return pick([{ refusal: {} }, { text: "", stopReason: "max_tokens" }]);
      return { text: words(10 * between(1, 9)), thinkingTokens };
    });
    let turns = [];
    for (let n = 0; n < 60; n++) {
      if (chance(0.05)) await app.client.agents.update("default", { instructions: `Rule ${n}.` });
      const kept = turns.length > 1 && chance(0.1) ? between(1, turns.length - 1) : turns.length;
      const calls = turns[kept - 1]?.toolCalls;
      const request = {
        sessionId: turns[0]?.sessionId,
        ...(kept < turns.length && { trigger: "regenerate-message", messageId: turns[kept].messageId }),
        ...(calls && chance(0.8)
          ? { toolResults: calls.map(({ id }) => ({ toolCallId: id, output: words(20) })) }
          : { message: user(`m${n}`, words(20)) }),
        ...(chance(0.15) && { maxTokens: 400, budget: { window: 2500 } }),
        ...(chance(0.1) && { output }),
        refresh: chance(0.1),
      };
      const result = await app.say(request).catch((error) => {
        expect(error.code).toMatch(/^(output_|budget_exceeded)/);
      });
      if (result) turns = [...turns.slice(0, kept), result];
      if (thought(app).includes(true)) withThinking++;
    }
    // A refused request never reaches the script.
    expect(app.simulator.received).toBe(answered);
    expect(withThinking).toBeGreaterThan(15);
  },
);
