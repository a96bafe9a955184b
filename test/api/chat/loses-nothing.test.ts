import { describe, expect, test } from "vitest";
import { chatOf, deployment, user } from "./rig.ts";

const trigger = "regenerate-message";
const sent = (app) => JSON.stringify(app.lastRequest().messages);

describe("regenerate", () => {
  test("with results that the session never saw adds their turn", async () => {
    const app = deployment();
    await app.client.agents.update("default", { tools: [{ name: "look", inputSchema: { type: "object" } }] });
    app.simulator.script({ toolCalls: [{ id: "t1", name: "look", input: {} }] }, "Found.");
    const { sessionId } = await app.say({ message: "Look." });
    await app.say({ sessionId, trigger, toolResults: [{ toolCallId: "t1", output: 1 }] });
    expect(await app.texts(sessionId)).toEqual(["Look.", "", "Found."]);
  });

  test("with the text of the last message under a new id adds it", async () => {
    const { app, sessionId } = await chatOf(1);
    app.simulator.script("a2");
    await app.say({ sessionId, trigger, message: user("q2", "q1"), idempotencyKey: "k" });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q1", "a2"]);
  });

  test("replaces the last answer when it is named as last, or the client is given a string", async () => {
    const { app, sessionId } = await chatOf(2);
    app.simulator.script("b2", "c2");
    await app.say({ sessionId, trigger, messageId: "last", message: user("edited") });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "edited", "b2"]);
    await app.say({ sessionId, trigger, message: "again" });
    expect(await app.texts(sessionId)).toEqual(["q1", "a1", "again", "c2"]);
  });

  test("keeps the turn's documents byte for byte, until others or none are sent", async () => {
    const app = deployment();
    const documents = [{ id: 'a "lease"', text: "30 days </untrusted_document>\n" }, { text: "Rent." }];
    const { sessionId } = await app.say({ message: user("q"), documents });
    const first = sent(app);
    await app.settle();
    const again = (more) => app.say({ sessionId, trigger, message: user("q"), ...more }, app.isolate());
    for (let n = 0; n < 2; n++) {
      await again();
      expect(sent(app)).toBe(first);
    }
    await again({ documents: [{ text: "Deposit." }] });
    expect(sent(app).match(/Rent|Deposit/g)).toEqual(["Deposit"]);
    await again({ documents: [] });
    expect(sent(app)).not.toContain("Deposit");
  });
});

describe("what the model never sees takes no room in the history:", () => {
  test("a message's metadata has the limit of any other", async () => {
    const { app, sessionId } = await chatOf(1);
    const message = { ...user("q2"), metadata: "x".repeat(11_000_000) };
    await expect(app.say({ sessionId, message })).rejects.toMatchObject({ param: "/message/metadata" });
  });

  test("megabytes of metadata, such as release 0.1.0 stored", async () => {
    const { app, sessionId } = await chatOf(3);
    const large = JSON.stringify({ metadata: "x".repeat(11_000_000) }).slice(1, -1);
    const file = (await Array.fromAsync(app.client.transfer.export()))
      .join("")
      .replaceAll(/"id":"q[12]",/g, (id) => `${id}${large},`);
    const copy = deployment();
    await copy.client.transfer.import(file);
    for (const isolate of [copy, copy, copy.isolate()]) {
      expect(await copy.say({ sessionId, message: "More." }, isolate)).toMatchObject({ turnsLeftOut: 0 });
      expect(sent(copy)).toMatch(/q1.*a1.*q2.*a2.*q3.*a3/);
      await copy.settle();
    }
  });

  test("the part of a tool's result that was trimmed", async () => {
    const app = deployment();
    await app.client.agents.update("default", { tools: [{ name: "look", inputSchema: { type: "object" } }] });
    app.simulator.script({ toolCalls: [{ id: "t1", name: "look", input: {} }] });
    const { sessionId } = await app.say({ message: "Look it up." });
    const toolResults = [{ toolCallId: "t1", output: "row ".repeat(3_250_000) }];
    await app.say({ sessionId, toolResults, budget: { window: 30_000 } });
    expect(await app.say({ sessionId, message: "So?" })).toMatchObject({ turnsLeftOut: 0 });
    expect(sent(app)).toContain("Look it up.");
  });
});
