import { expect } from "vitest";
import { Gate } from "../../src/simulator/script.ts";
import { pdfBytes } from "../support/files.ts";
import { FEE_OUTPUT } from "./fixtures.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

const TURNS = /\/sessions(\/ss_\w+)?$/;
const halves = (gate, text = "First half. Other part.") => ({ text, deltas: 2, thinkingTokens: 0, gate });
const bubbles = (page) =>
  page.getByRole("article").evaluateAll((all) => all.map((each) => each.querySelector("p")?.textContent));
const expectBubbles = (page, texts) => expect.poll(() => bubbles(page), { timeout: 20_000 }).toEqual(texts);

async function say({ field, button }, text) {
  await field("Message").fill(text);
  await button("Send").click();
}

/** Sends a new chat's first turn, and loses the reply. */
async function startUnheard(t, text) {
  await t.loseReply("POST", "/sessions");
  await say(t, text);
  await t.see("Could not reach");
}

async function session({ client, server }, question, answer) {
  server.simulator.script(answer);
  const { sessionId } = await (await client.chat({ message: question })).result;
  return `/sessions/default/${sessionId}`;
}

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
  await page.reload();
  await see("Good morning.");
  expect(await field("Message").inputValue()).toBe("Where is my order?");
  expect(await page.getByText("cut off").count()).toBe(0);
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

test("a turn whose reply is lost is stored and billed once, also across a reload", async (t) => {
  const { page, client, server, open, button, field, drop, see } = t;
  const before = server.simulator.received;
  server.simulator.script("A1", "A2", "A3");
  await open("/sessions/default");
  // The browser has room for this once, and not twice.
  await drop("notes.txt", "word ".repeat(560_000));
  await see("notes.txt");
  await startUnheard(t, "Q1");
  await page.reload();
  await button("Remove notes.txt").waitFor();
  await button("Send").click();
  await see("Run details");

  // Where the transcript can be read, it shows that there is nothing to send again.
  await t.loseReply("POST", "/sessions/ss_*");
  await say(t, "Q2");
  await expectBubbles(page, ["Q1", "A1", "Q2", "A2"]);
  await expect.poll(() => field("Message").inputValue()).toBe("");
  expect(await page.getByRole("alert").count()).toBe(0);

  await page.route("**/messages*", (route) => route.abort(), { times: 1 });
  await t.loseReply("POST", "/sessions/ss_*");
  await say(t, "Q3");
  await button("Try again").waitFor();
  await button("Send").click();
  await expectBubbles(page, ["Q1", "A1", "Q2", "A2", "Q3", "A3"]);
  expect(server.simulator.received - before).toBe(3);
  expect((await client.sessions.list()).data.map(({ messageCount }) => messageCount)).toEqual([6]);
});

test("an edit of a turn whose reply was lost does not double it, and is not lost itself", async (t) => {
  const { page, client, server, open, button, field, see } = t;
  server.simulator.script("A1", "A2");
  await open("/sessions/default");
  await startUnheard(t, "Q1");
  await startUnheard(t, "Q1, and more");
  // The session has a draft of its own by the time that the new chat joins it.
  await t.link("Sessions", page.getByRole("main")).click();
  await t.link("A1").click();
  await field("Message").fill("Typed here");
  await page.evaluate(() => history.go(-2));
  await see("Could not reach");
  await button("Send").click();
  await see("Your earlier try was answered after all");
  await expectBubbles(page, ["Q1", "A1"]);
  expect(await field("Message").inputValue()).toBe("Typed here\n\nQ1, and more");

  await page.route("**/messages*", (route) => route.abort(), { times: 1 });
  await t.loseReply("POST", "/sessions/ss_*");
  await say(t, "Q2");
  await button("Try again").waitFor();
  // The refusal is lost too, and the transcript has only the first try.
  await t.loseReply("POST", "/sessions/ss_*");
  await say(t, "Q2, and more");
  await expectBubbles(page, ["Q1", "A1", "Q2", "A2"]);
  await page.reload();
  await see("A2");
  expect(await field("Message").inputValue()).toBe("Q2, and more");
  expect((await client.sessions.list()).data.map(({ messageCount }) => messageCount)).toEqual([4]);
});

test("a turn that the transcript shows leaves the box: a new chat's first, and an edited retry", async (t) => {
  const { page, server, open, link, field, see } = t;
  const sessions = link("Sessions", page.getByRole("main"));
  server.simulator.script("A1", { error: { status: 400 } }, "A2");
  await open("/sessions/default");
  await startUnheard(t, "Q1");
  await sessions.click();
  await link("A1").click();
  await say(t, "Q2");
  await see("provider_rejected");
  await t.loseReply("POST", "/sessions/ss_*");
  await say(t, "Q2, reworded");
  await expectBubbles(page, ["Q1", "A1", "Q2, reworded", "A2"]);
  await expect.poll(() => field("Message").inputValue()).toBe("");
  expect(await page.getByText("cut off").count()).toBe(0);
  await sessions.click();
  await link("New chat").click();
  await see("Send a message to start the session");
  expect(await field("Message").inputValue()).toBe("");
});

/** Opens a session whose model waits for the results of two calls, and types both. */
async function typeResults({ client, server, open, field }) {
  const tools = ["lookup", "weigh"].map((name) => ({ name, inputSchema: { type: "object" } }));
  const { id: agentId } = await client.agents.create({ name: "Desk", tools });
  server.simulator.script({ toolCalls: tools.map(({ name }) => ({ name })) }, "It is packed.");
  const { sessionId, toolCalls } = await (await client.chat({ agentId, message: "Where?" })).result;
  await open(`/sessions/${agentId}/${sessionId}`);
  await field("Result of lookup").fill("On its way");
  await field("Result of weigh").fill("2 kg");
  return { agentId, sessionId, toolCalls };
}

const notices = (page) => page.locator(".save-bar .notice").allTextContents();
const unsent = (text) => `The call no longer takes a result, so this was not sent: ${text}Dismiss`;

for (const [moment, findOut] of Object.entries({
  "at Send": ({ button }) => button("Send").click(),
  "at a Send whose reply is lost": async (t) => {
    await t.loseReply("POST", "/sessions/ss_*");
    await t.button("Send").click();
  },
  "on a return to the tab": ({ comeBack }) => comeBack(),
}))
  test(`a tool result that another tab gave first is not sent, and stays in view ${moment}`, async (t) => {
    const { page, client, button, see } = t;
    const { toolCalls, ...session } = await typeResults(t);
    const toolResults = ["packed", "2 kg"].map((output, at) => ({ toolCallId: toolCalls[at].id, output }));
    await (await client.chat({ ...session, toolResults })).result;
    await findOut(t);
    await see("It is packed.");
    await expect.poll(() => notices(page)).toEqual([unsent("On its way")]);
    await button("Dismiss").click();
    await expect.poll(() => notices(page)).toEqual([]);
  });

test("tool results stay in view when another tab has sent a message in their place", async (t) => {
  const { agentId, sessionId } = await typeResults(t);
  await (await t.client.chat({ agentId, sessionId, message: "Never mind" })).result;
  await t.button("Send").click();
  await t.see("It is packed.");
  await expect.poll(() => notices(t.page)).toEqual([unsent("On its way"), unsent("2 kg")]);
});

test("of a tool result that was saved unheard, only what was typed after it is called unsent", async (t) => {
  await typeResults(t);
  const request = await t.holdRequest("POST", "/sessions/ss_*");
  await t.button("Send").click();
  await (await request.held).fetch();
  await t.field("Result of lookup").fill("By sea");
  await request.cut();
  await t.see("It is packed.");
  await expect.poll(() => notices(t.page)).toEqual([unsent("By sea")]);
});

test("a message does not count as another try of tool results that were saved unheard", async (t) => {
  const { page, server, button, field, see } = t;
  await typeResults(t);
  await page.route("**/messages*", (route) => route.abort(), { times: 1 });
  await t.loseReply("POST", "/sessions/ss_*");
  await button("Send").click();
  await button("Try again").waitFor();
  await field("Result of lookup").fill("By sea");
  await t.loseReply("POST", "/sessions/ss_*");
  await button("Send").click();
  await see("It is packed.");
  server.simulator.script("You are welcome.");
  await say(t, "Thanks");
  await see("You are welcome.");
});

test("New chat is empty after a slow first turn's session was opened from the list and deleted", async (t) => {
  const { page, server, open, button, link, see } = t;
  server.simulator.script("A1");
  await open("/sessions/default");
  const { sent, release } = await t.holdReply("POST", "/sessions");
  await say(t, "Q1");
  await sent;
  await link("Sessions", page.getByRole("main")).click();
  await link("A1").click();
  await see("Run details");
  const readAgain = page.waitForResponse("**/messages*");
  release();
  await readAgain;
  await button("Delete this session").click();
  await button("Delete").click();
  await see("no sessions");
  await link("Sessions", page.getByRole("navigation", { name: "Main" })).click();
  await link("New chat").click();
  await see("Send a message to start the session");
  expect(new URL(page.url()).pathname).toBe("/sessions/default");
});

test("the default agent has one new chat, whether its list was reached by name or by id", async (t) => {
  const { page, open, link, field, see } = t;
  const toList = () => link("Sessions", page.getByRole("main")).click();
  await session(t, "Q1", "A1");
  await open("/sessions");
  await link("New chat").click();
  await field("Message").fill("A long draft");
  await toList();
  await link("A1").click();
  await see("Run details");
  await toList();
  await link("New chat").click();
  expect(await field("Message").inputValue()).toBe("A long draft");
});

test("New chat is offered although the agents' names are lost", async (t) => {
  const { id } = await t.client.agents.create({ name: "Desk" });
  await t.loseReply("GET", "/v1/agents");
  await t.open(`/sessions?agent=${id}`);
  await t.button("Load them").waitFor();
  expect(await t.link("New chat").getAttribute("href")).toBe(`/sessions/${id}`);
});

test("New chat is not offered for an agent that is gone", async (t) => {
  const { id } = await t.client.agents.create({ name: "Desk" });
  await t.client.agents.delete(id);
  await t.open(`/sessions?agent=${id}`);
  await t.see("was not found");
  await t.settled();
  expect(await t.link("New chat").count()).toBe(0);
});

/** Finds the new chat's session in the list, and sends a turn there whose fate the page cannot learn. */
async function continueUnheard(t) {
  const { page, button, link, see } = t;
  await link("Sessions", page.getByRole("main")).click();
  await link("A1").click();
  await see("Run details");
  await page.route("**/messages*", (route) => route.abort(), { times: 1 });
  await t.loseReply("POST", "/sessions/ss_*");
  await say(t, "Q2");
  await button("Try again").waitFor();
}

test("a new chat's edit joins its session, and does not displace a turn whose fate is unknown", async (t) => {
  const { page, server, open, button, field, see } = t;
  server.simulator.script("A1", "A2");
  await open("/sessions/default");
  await startUnheard(t, "Q1");
  await startUnheard(t, "Q1, and more");
  await continueUnheard(t);

  await page.evaluate(() => history.go(-2));
  await see("Send a message to start the session");
  await button("Send").click();
  await expectBubbles(page, ["Q1", "A1", "Q2", "A2"]);
  await expect.poll(() => field("Message").inputValue()).toBe("Q1, and more");
});

test("such an edit goes beside a turn that the provider refused, and neither is sent or lost", async (t) => {
  const { page, server, open, button, link, field, see } = t;
  server.simulator.script("A1", { error: { status: 400 } });
  await open("/sessions/default");
  await startUnheard(t, "Q1");
  await startUnheard(t, "Q1, and more");
  await link("Sessions", page.getByRole("main")).click();
  await link("A1").click();
  await see("Run details");
  await say(t, "Q2");
  await see("provider_rejected");

  await page.evaluate(() => history.go(-2));
  await see("Send a message to start the session");
  await button("Send").click();
  await expect.poll(() => field("Message").inputValue(), { timeout: 20_000 }).toBe("Q2\n\nQ1, and more");
  await expectBubbles(page, ["Q1", "A1"]);
});

test("a new chat's slow first reply does not displace such a turn either", async (t) => {
  const { page, server, open, field } = t;
  server.simulator.script("A1", "A2");
  await open("/sessions/default");
  const first = await t.holdReply("POST", "/sessions");
  await say(t, "Q1");
  await first.sent;
  await continueUnheard(t);
  first.release();
  await expectBubbles(page, ["Q1", "A1", "Q2", "A2"]);
  await expect.poll(() => field("Message").inputValue()).toBe("");
});

test("a new chat can go on after the session of its lost first turn was deleted", async (t) => {
  const { page, client, server, open } = t;
  server.simulator.script("A1", "A2");
  await open("/sessions/default");
  await startUnheard(t, "Q1");
  await client.sessions.delete((await client.sessions.list()).data[0].id);
  await say(t, "Q2");
  await expectBubbles(page, ["Q2", "A2"]);
});

test("a delete stays with its own session through Back, a slow reply and a lost one", async (t) => {
  const { page, client, open, button, link, see } = t;
  const first = await session(t, "Q1", "A1");
  await session(t, "Q2", "A2");
  const sessions = link("Sessions", page.getByRole("main"));
  await open(first);
  await sessions.click();
  await link("A2").click();
  await button("Delete this session").click();
  await page.evaluate(() => history.go(-2));
  await expectBubbles(page, ["Q1", "A1"]);
  expect(await page.getByRole("dialog").count()).toBe(0);

  await page.evaluate(() => history.go(2));
  await expectBubbles(page, ["Q2", "A2"]);
  const slow = await t.holdReply("DELETE", "/sessions/ss_*");
  await button("Delete this session").click();
  await button("Delete").click();
  await slow.sent;
  await page.evaluate(() => history.go(-2));
  await expectBubbles(page, ["Q1", "A1"]);
  const heard = page.waitForEvent("requestfinished", (request) => request.method() === "DELETE");
  slow.release();
  await heard;

  await t.loseReply("DELETE", "/sessions/ss_*");
  await button("Delete this session").click();
  await button("Delete").click();
  await see("Could not reach");
  await button("Delete").click();
  await see("This agent has no sessions");
  expect((await client.sessions.list()).data).toEqual([]);
});

test("a turn stays with its own session through another view and the browser's history", async (t) => {
  const { page, server, open, link, field, see } = t;
  const other = await session(t, "Other question", "Other answer");
  await session(t, "Q1", "A1");
  await open(other);
  await link("Sessions", page.getByRole("main")).click();
  await link("A1").click();
  const gate = new Gate();
  server.simulator.script(halves(gate));
  await say(t, "Q2");
  await see("First half");
  await field("Message").fill("Typed meanwhile");

  await link("Runs", page.getByRole("main")).click();
  await page.getByRole("heading", { name: "Runs" }).waitFor();
  await page.goBack();
  await expectBubbles(page, ["Q1", "A1", "Q2", expect.stringContaining("First half")]);

  const slow = new Gate();
  await page.route("**/messages*", (route) => slow.pass().then(() => route.continue()), { times: 1 });
  await page.evaluate(() => history.go(-2));
  await slow.reached;
  expect([await bubbles(page), await field("Message").inputValue()]).toEqual([[], ""]);
  slow.open();
  gate.open();
  await expectBubbles(page, ["Other question", "Other answer"]);
  await page.evaluate(() => history.go(2));
  await expectBubbles(page, ["Q1", "A1", "Q2", "First half. Other part."]);
  expect(await field("Message").inputValue()).toBe("Typed meanwhile");
});

test("Back finds a first turn that got its session while the user was away, and New chat is then new", async (t) => {
  const { page, server, open, link, see } = t;
  const gate = new Gate();
  server.simulator.script({ text: "A1", gate, after: "request" });
  await open("/sessions/default");
  const answered = page.waitForResponse(TURNS);
  await say(t, "Q1");
  await link("Agents").click();
  await see("No instructions");
  gate.open();
  await answered;
  await page.goBack();
  await expectBubbles(page, ["Q1", "A1"]);
  await link("Sessions", page.getByRole("main")).click();
  await link("New chat").click();
  await see("Send a message to start the session");
});

test("a reload mid-answer gives the question back, and a turn can follow Stop at once", async (t) => {
  const { page, server, open, button, field, drop, see } = t;
  const gate = new Gate();
  server.simulator.script(halves(gate), halves(gate, "Second try. Other part."), "Done.");
  await open("/sessions/default");
  await drop("notes.txt", "Some notes.");
  await see("notes.txt");
  await say(t, "Q1");
  await see("First half");
  await page.reload();
  await see("This was cut off before its answer came");
  expect(await field("Message").inputValue()).toBe("Q1");
  await button("Send").click();
  await see("Second try");
  await button("Stop").click();
  await button("Remove notes.txt").waitFor();
  await say(t, "Q1, reworded");
  await expectBubbles(page, ["Q1, reworded", "Done."]);
  expect(JSON.stringify(server.simulator.requests.at(-1).messages)).toContain("Some notes.");
  gate.open();
});

test("a turn waits for another tab's, and each tab shows both", async (t) => {
  const { page, client, server, open, see } = t;
  const path = await session(t, "Q1", "A1");
  const sessionId = path.split("/").at(-1);
  await open(path);
  const gate = new Gate();
  server.simulator.script(halves(gate), "A3", "A4");
  await client.chat({ sessionId, message: "Q2" });
  // Stands for the server's own refusal, which comes after five seconds.
  const busy = { status: 409, json: { error: { code: "session_busy", message: "Busy." } } };
  await page.route(TURNS, (route) => route.fulfill(busy), { times: 1 });
  await say(t, "Q3");
  await see("Waiting for this session's earlier turn");
  gate.open();
  await expectBubbles(page, ["Q1", "A1", "Q2", "First half. Other part.", "Q3", "A3"]);
  await (await client.chat({ sessionId, message: "Q4" })).result;
  await t.comeBack();
  await see("A4");
});

test("the page follows an answer, until the user scrolls up", async (t) => {
  const { page, server, open, see, link } = t;
  const lines = "A line.\n".repeat(100);
  const fromEnd = () => page.evaluate(() => document.documentElement.scrollHeight - innerHeight - scrollY);
  const gate = new Gate();
  await open(await session(t, "Q1", lines));
  server.simulator.script(halves(gate, `Begun.\n${lines}${lines}Ended.`));
  await say(t, "Q2");
  await see("Begun.");
  expect(await fromEnd()).toBeLessThan(2);
  await page.evaluate(() => scrollTo(0, 300));
  gate.open();
  await link("Run details").nth(1).waitFor();
  expect(await page.evaluate(() => scrollY)).toBe(300);
});

test("a dropped PDF is quoted with its page, in later turns too, and a schema is left in force", async (t) => {
  const { page, client, server, open, button, card, drop, see } = t;
  const fee = "The fee is USD 90 each month.";
  await open("/sessions/default");
  await drop("lease.pdf", pdfBytes(["Notice must be given in writing.", fee]));
  await see(/PDF, \d kB/);
  server.simulator.script({
    text: "It is 90.",
    citations: [{ claim: "It is 90.", document: 0, quote: fee }],
  });
  await say(t, "What is the fee?");
  await see("page 2", card("Sources"));
  expect(await card("Sources").textContent()).toBe(`[1]lease.pdfFound${fee} page 2`);
  await page.reload();
  await say(t, "How is notice given?");
  await see("page 1");

  server.simulator.script(
    { json: { fee: null, law: null, citations: [] } },
    { json: { fee: 90, law: null, citations: [{ field: "fee", quote: fee }] } },
  );
  const { id: promptId } = await client.prompts.create({
    name: "fee",
    system: "Extract.",
    output: FEE_OUTPUT,
  });
  const { sessionId } = await (await client.chat({ promptId, message: "Hello" })).result;
  await page.goto(`${server.url}/sessions/default/${sessionId}`);
  await drop("lease.pdf", pdfBytes(["Terms.", fee]));
  await button("Remove lease.pdf").waitFor();
  await say(t, "And now?");
  await see("lease.pdf, page 2");
});

test("a reload says which documents were too large to keep, and signing out drops what was typed", async (t) => {
  const { page, open, button, link, field, drop, see } = t;
  await open("/playground");
  await field("Message").fill("Hello");
  await button("Run").click();
  await see("Run details");
  await link("Sessions").click();
  await link("New chat").click();
  await see("Send a message to start the session");
  await field("Message").fill("Private");
  await drop("huge.txt", "word ".repeat(1_500_000));
  await see("huge.txt");
  const asked = page.waitForEvent("dialog").then((dialog) => dialog.accept());
  await Promise.all([page.reload(), asked]);
  await see("Too large to keep through a reload: huge.txt");
  expect(await field("Message").inputValue()).toBe("Private");

  await link("Playground").click();
  // Its room would not have been enough, so the answer stays.
  await see("Run details");
  await drop("vast.txt", "word ".repeat(1_500_000));
  await see("vast.txt");
  await Promise.all([page.reload(), page.waitForEvent("dialog").then((dialog) => dialog.accept())]);
  await see("Too large to keep through a reload: vast.txt");
  await button("Sign out").click();
  await Promise.all([page.waitForEvent("load"), button("Sign out", page.getByRole("dialog")).click()]);
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain("Private");
});

test("another account's sign-in link drops what was typed", async (t) => {
  const { page, server, open, field } = t;
  await open("/sessions/default");
  await field("Message").fill("Private");
  await open("/playground", (await server.newAccount()).key);
  await field("Message").waitFor();
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain("Private");
});

test("Settings shows a save that ended after a return to it, although the next read fails", async (t) => {
  const { page, open, button, link, field, see } = t;
  await open("/settings");
  await field("Webhook for alarms").fill("https://example.com/hook");
  const slow = new Gate();
  await page.route("**/v1/**", (route) => slow.pass().then(() => route.continue()), { times: 1 });
  await button("Save").click();
  await slow.reached;
  await link("Agents").click();
  await see("No instructions");
  await page.goBack();
  await field("Name").waitFor();
  await page.route("**/v1/**", (route) =>
    route.request().method() === "GET" ? route.abort() : route.fallback(),
  );
  slow.open();
  await button("Done").click();
  await button("New secret").waitFor();
  expect(await field("Webhook for alarms").inputValue()).toBe("https://example.com/hook");
  expect(await button("Save").count()).toBe(0);
});

test("a webhook's secret is shown although the user left during the save, and can be replaced", async (t) => {
  const { page, open, button, link, field, see } = t;
  await open("/settings");
  await field("Webhook for alarms").fill("https://example.com/hook");
  const slow = new Gate();
  await page.route("**/v1/**", (route) => slow.pass().then(() => route.continue()), { times: 1 });
  const saved = page.waitForResponse((response) => response.request().method() !== "GET");
  await button("Save").click();
  await slow.reached;
  await link("Agents").click();
  await see("No instructions");
  slow.open();
  const { webhookSecret } = await (await saved).json();
  await see(webhookSecret, page.getByRole("dialog"));

  await button("Done").click();
  await page.goBack();
  await button("New secret").click();
  await button("Replace").click();
  expect(await page.locator(".secret code").textContent()).not.toBe(webhookSecret);
});
