import { expect } from "vitest";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

test("an agent is made, and its chat is started, reopened and continued through a tool call", async (t) => {
  const { page, client, server, open, button, link, field, see } = t;
  await open("/agents/new");
  await field("Name").fill("Desk");
  await field("Tools as JSON").fill('[{"name": "lookup", "inputSchema": {"type": "object"}}]');
  await button("Create agent").click();
  await button("Disable").waitFor();
  await link("Sessions", page.getByRole("main")).click();
  await link("New chat").click();

  server.simulator.script(
    "Good morning.",
    { error: { status: 400 } },
    { toolCalls: [{ name: "lookup" }] },
    "It ships today.",
  );
  await field("Message").fill("Hello");
  await button("Send").click();
  await link("Run details").waitFor();
  await page.reload();
  await see("Good morning.");
  await field("Message").fill("Where is my order?");
  await button("Send").click();
  await see("provider_rejected");
  expect(await field("Message").inputValue()).toBe("Where is my order?");
  await button("Send").click();
  await field("Result of lookup").fill("packed");
  await button("Send").click();
  await see("It ships today.");
  await field("Message").waitFor();

  const [agentId, sessionId] = page.url().split("/").slice(-2);
  const transcript = await client.sessions.transcript(sessionId, { agentId });
  expect(JSON.stringify(transcript)).toMatch(
    /Hello.*Good morning.*Where is my order.*packed.*It ships today/,
  );
  expect(await page.getByRole("article").count()).toBe(transcript.length);
});
