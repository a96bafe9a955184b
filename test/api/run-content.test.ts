import { describe, expect, test } from "vitest";
import { explainFailure } from "../../src/core/finish/explain.ts";
import { recordRun } from "../../src/store/ledger/record.ts";
import { entry } from "../store/ledger/fixtures.ts";
import { deployment, user, words } from "./chat/rig.ts";

const DAY = 86_400_000;
const RULE = "total == null || total >= 0";
const output = {
  type: "object",
  schema: {
    type: "object",
    properties: { total: { type: ["number", "null"] } },
    required: ["total"],
    additionalProperties: false,
  },
  rules: [{ rule: RULE, message: "Not negative." }],
};

async function keeping() {
  const app = deployment();
  await app.client.accounts.updateOwn({ keepText: true });
  return app;
}

async function contentOf(app, id) {
  await app.settle();
  return app.client.runs.content(id);
}

describe("without keepText, a run", () => {
  test("names the rule or field behind each repair, and keeps no word of the answer", async () => {
    const app = deployment();
    app.simulator.script(
      { json: { total: -987654 } },
      { json: { total: 1, SECRET: 1 } },
      { json: { total: "SECRET" } },
    );
    const error = await app.client.generate({ prompt: "SECRET", output }).catch((thrown) => thrown);
    expect(error.message).toContain("SECRET");
    expect(await app.client.runs.get(error.details.id)).toMatchObject({
      errorMessage: "No answer passed the schema, the rules and the citations.",
      providerRequestId: expect.stringMatching(/^req_/),
      repairs: [{ attempt: 1, path: "total", rule: RULE }, { attempt: 2 }, { attempt: 3, path: "total" }],
      hasContent: false,
    });
    await app.settle();
    expect([app.inD1().match(/SECRET|-987654/), app.kv.entries()]).toEqual([null, []]);
    await expect(app.client.runs.content(error.details.id)).rejects.toThrow("keepText");
  });

  test("names each dropped field with its status", async () => {
    const app = deployment();
    app.simulator.script({
      json: { citations: [{ field: "total", quote: "The total is 12 dollars" }], total: 12 },
    });
    const documents = [{ text: "Nothing is owed under this agreement." }];
    const { id } = await app.client.generate({
      prompt: "Read it.",
      documents,
      output: { ...output, cite: ["total"] },
    });
    expect((await app.client.runs.get(id)).dropped).toEqual([
      { path: "total", status: "citation_not_found" },
    ]);
  });

  test("has the reason and the request id of the provider's refusal", async () => {
    const app = deployment();
    app.simulator.script({ error: { status: 404 } });
    const error = await app.client.generate({ prompt: "Hi." }).catch((thrown) => thrown);
    const [run] = (await app.client.runs.list()).data;
    expect(error.details.providerRequestId).toMatch(/^req_/);
    expect(run).toMatchObject({
      errorMessage: error.message,
      providerRequestId: error.details.providerRequestId,
    });
  });

  test.each([
    ['The document "a "b" c" does not fit.', 'The document "…" does not fit.'],
    ["The provider's view: 'secret' is bad.", `The provider's view: "…" is bad.`],
    ['Cut off at "secr', 'Cut off at "…"'],
  ])("leaves the quotation out of %s", (message, kept) => {
    expect(explainFailure({ code: "provider_rejected", message }).errorMessage).toBe(kept);
  });
});

describe("with keepText, a run", () => {
  test("keeps a long call whole, so that it can be sent again", async () => {
    const app = await keeping();
    await app.client.prompts.create({ name: "ask", template: "Who is {{who}}?" });
    const call = {
      variables: { who: "Ann" },
      documents: [{ id: "long", text: words(20_000) }],
      maxTokens: 50,
    };
    const { id, text } = await app.client.generate({ promptId: "ask", ...call });
    const first = app.lastRequest();
    await expect(app.client.runs.content(id)).rejects.toMatchObject({ code: "service_unavailable" });
    const content = await contentOf(app, id);
    expect(content).toEqual({ call, answer: { text }, error: null });
    await app.client.generate({ promptId: "ask", ...content.call });
    const textsOf = ({ messages }) => messages[0].content.map((block) => block.text);
    expect(textsOf(app.lastRequest())).toEqual(textsOf(first));
  });

  test("keeps a file as it was sent", async () => {
    const app = await keeping();
    const data =
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    const documents = [{ data, mediaType: "image/png" }];
    const { id } = await app.client.generate({ prompt: "What is it?", documents });
    expect((await contentOf(app, id)).call).toEqual({ question: "What is it?", documents });
  });

  test("keeps the body and the tool calls of a call to /v1/messages", async () => {
    const app = await keeping();
    app.simulator.script({ toolCalls: [{ name: "find", input: { q: "x" } }] });
    const tools = [{ name: "find", input_schema: { type: "object" } }];
    await app.client.prompts.create({ name: "desk", system: "Be brief." });
    const body = {
      model: "claude-sonnet-5-6",
      max_tokens: 99,
      preamble: { promptId: "desk" },
      tools,
      messages: [{ role: "user", content: "Go." }],
    };
    await app.call("POST", "/v1/messages", body, { headers: { "anthropic-version": "2023-06-01" } });
    await app.idle();
    const [run] = (await app.client.runs.list()).data;
    expect(run).toMatchObject({ messagesApi: true, providerRequestId: expect.stringMatching(/^req_/) });
    expect(await contentOf(app, run.id)).toMatchObject({
      messagesBody: JSON.stringify(body),
      answer: { toolCalls: [{ name: "find", input: { q: "x" } }] },
    });
  });

  test.each([
    ["its user is erased", (app) => app.client.users.delete("ann")],
    ["its session is deleted", (app, sessionId) => app.client.sessions.delete(sessionId)],
    ["it expires", (app) => app.advance(31 * DAY) ?? app.sweep()],
  ])("loses its content when %s", async (_, remove) => {
    const app = await keeping();
    const { id, sessionId } = await app.say({ message: user("m", "Hello."), userId: "ann" });
    expect(await contentOf(app, id)).toMatchObject({
      call: { question: "Hello." },
      turn: { earlierTurns: 0 },
    });
    await expect(app.client.forUser("bob").runs.content(id)).rejects.toMatchObject({ code: "not_found" });
    await remove(app, sessionId);
    await expect(app.client.runs.content(id)).rejects.toMatchObject({ code: "not_found" });
    await app.settle();
    expect(app.kv.entries().filter(([key]) => key.startsWith("runs/"))).toEqual([]);
  });

  test("that ends after it was given up as lost leaves nothing in KV", async () => {
    const app = deployment();
    const lost = entry({ status: "lost", startedAt: Date.now() });
    await recordRun(app.env, lost);
    await app.idle();
    await recordRun(app.env, { ...lost, keepText: true, content: { error: "Late." } });
    expect(app.inKv()).toContain("Late.");
    await app.settle();
    expect(app.kv.entries()).toEqual([]);
  });
});
