import { describe, expect, test } from "vitest";
import { ask, prose, startRoute } from "./messages/rig.ts";

/** A prompt whose production version has been called once. */
async function released() {
  const { client, idle, call } = startRoute();
  const { id } = await client.prompts.create({ name: "review", system: prose("review") });
  await client.labels.set(id, "production", { version: 1 });
  const generate = async (fields) => {
    const { body } = await call("POST", "/v1/agents/default/generation", {
      promptId: "review",
      question: "Signed?",
      ...fields,
    });
    await idle();
    return body;
  };
  const byRelease = async () => (await client.usage.get()).losses.byRelease;
  await generate();
  return { client, id, generate, byRelease };
}

describe("losses by release", () => {
  test("a release that puts a variable in the system text is blamed for every run that loses by it", async () => {
    const { client, id, generate, byRelease } = await released();
    await client.prompts.update(id, { system: `Today is {{today}}.\n${prose("review")}` });
    await client.labels.set(id, "production", { version: 2, force: true });
    const runs = [];
    for (let today = 0; today < 8; today++)
      runs.push(await generate({ variables: { today: `day ${today}` } }));
    const lostUsd = expect.closeTo(
      runs.reduce((sum, { cache }) => sum + cache.lostUsd, 0),
      9,
    );
    expect(await byRelease()).toEqual([{ release: runs[0].promptRef, requestCount: 8, lostUsd }]);
  });

  test("a change to the agent's instructions is a release", async () => {
    const { client, generate, byRelease } = await released();
    const { id, version } = await client.agents.update("default", { instructions: prose("agent") });
    await generate();
    await generate();
    expect(await byRelease()).toMatchObject([{ release: `agent:${id}@v${version}`, requestCount: 1 }]);
  });

  test("a call to a draft is not", async () => {
    const { client, id, generate, byRelease } = await released();
    await client.prompts.update(id, { system: prose("draft") });
    expect((await generate({ promptId: "review@v2" })).cache.cause).toBe("first_use");
    expect((await generate()).cache.outcome).toBe("hit");
    expect(await byRelease()).toEqual([]);
  });
});

describe("on the Messages route", () => {
  const text = (words) => ({ type: "text", text: words });
  const tools = [{ name: "search", description: prose("tool", 200), input_schema: { type: "object" } }];
  const chat = (opening) => [
    { role: "user", content: opening },
    { role: "assistant", content: "Done." },
    { role: "user", content: "And now?" },
  ];
  async function secondReport(first, second, options) {
    const { post, runOf } = startRoute();
    await runOf(await post(ask(first), options));
    return (await runOf(await post(ask(second), options))).cache;
  }

  test.each([
    ["alone", () => ({})],
    ["behind the same tools", () => ({ tools })],
    ["ahead of a history", (label) => ({ messages: chat(label) })],
  ])("an unrelated system text %s is a first use", async (_, fields) => {
    const [a, b] = ["poems", "taxes"].map((label) => ({ system: prose(label), ...fields(label) }));
    expect((await secondReport(a, b)).cause).toBe("first_use");
  });

  test.each([
    ["one block of the same text", (day) => ({ system: [text(day), text(prose("rules"))] })],
    ["the system text of one conversation", (day) => ({ system: prose(day), messages: chat("Start.") })],
  ])("a change to %s is named", async (_, on) => {
    expect(await secondReport(on("Monday"), on("Tuesday"))).toMatchObject({
      cause: "prefix_changed",
      block: "system.0",
    });
  });

  test("a miss under the caller's own markers is not put down to the planner", async () => {
    const on = (content) => ({
      system: prose("rules"),
      messages: [{ role: "user", content }],
      cache_control: { type: "ephemeral" },
    });
    const report = await secondReport(on("One?"), on("Two?"), { headers: { "preamble-cache": "keep" } });
    expect(report).toMatchObject({
      cause: "disabled",
      reason: expect.stringContaining("caller's own markers"),
    });
  });
});
