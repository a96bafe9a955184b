import { afterAll, expect, test, vi } from "vitest";
import { prose } from "../core/cache/traffic.ts";
import { startServer } from "../support/server.ts";

const server = await startServer();
afterAll(() => server.close());

async function generate(body) {
  return (await server.call("POST", "/v1/agents/default/generation", body)).body;
}

test("a release is named as the cause of a miss, from what D1 has kept", async () => {
  const { body: saved } = await server.call("POST", "/v1/prompts", {
    name: "review",
    system: prose("review"),
  });
  const call = { promptId: "review", question: "Is it signed?" };
  expect((await generate(call)).cache.cause).toBe("first_use");
  const row = server.env.DB.prepare("SELECT summary FROM reuse WHERE prompt_id = ?").bind(saved.id);
  await vi.waitFor(async () => expect(await row.first()).not.toBeNull(), { timeout: 20_000 });

  await server.call("PATCH", `/v1/prompts/${saved.id}`, { system: prose("review, revised") });
  const { cache, promptRef } = await generate(call);
  expect(cache).toMatchObject({ cause: "prefix_changed", block: "system", release: promptRef });
  await vi.waitFor(async () => expect(await row.first("summary")).toContain(promptRef), { timeout: 20_000 });
});

test("an isolate learns from its own calls at once", async () => {
  await server.call("POST", "/v1/prompts", {
    name: "dated",
    system: `Today is {{today}}.\n${prose("rules")}`,
  });
  const on = (today) => generate({ promptId: "dated", variables: { today }, question: "What is due?" });
  await on("Monday");
  expect((await on("Tuesday")).cache).toMatchObject({ cause: "prefix_changed", variables: ["today"] });
});
