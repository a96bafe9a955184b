import { expect } from "vitest";
import { consoleTests } from "./harness.ts";

const test = consoleTests();
const PROMPT = "/v1/prompts/prompt_*";

async function backDuring({ page, see }, request, textOfEarlierView) {
  await request.held;
  await page.goBack();
  await see(textOfEarlierView, page.getByRole("main"));
}

test("a write that ends after its view was left shows in the view that is open", async (t) => {
  const { page, client, open, button, link, card, field, see } = t;
  const dialog = page.getByRole("dialog");
  const { id } = await client.prompts.create({ name: "greet", template: "One." });
  await open("/prompts");
  await link("greet").click();
  await field("Template").fill("Two.");
  const save = await t.holdRequest("PATCH", PROMPT);
  await button("Save").click();
  await save.held;
  await link("Versions").click();
  await see("One.", card("Template"));
  await save.release();
  await see("v1 → v2", card("Template"));

  await client.prompts.update(id, { template: "Three." });
  await link("Releases").click();
  await see("v3+");
  await button("Set a label").click();
  const move = await t.holdRequest("PUT", "/labels/production");
  await button("Promote", dialog).click();
  await backDuring(t, move, "v2 → v3");
  await move.release();
  await see("production", card("History"));

  await link("Agents").click();
  await link("New agent").waitFor();
  await link("Prompts").click();
  await link("greet").click();
  await button("Delete greet").click();
  const removal = await t.holdRequest("DELETE", PROMPT);
  await button("Delete", dialog).click();
  await backDuring(t, removal, "Three.");
  await page.goBack();
  await link("New agent").waitFor();
  await removal.release();
  await see("Deleted greet");
  expect(new URL(page.url()).pathname).toBe("/agents");
  await page.goBack();
  await see("There is no such prompt");
});

test("a save that fails behind another view says so, and one whose reply is lost is found stored", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  page.on("dialog", (warning) => warning.accept());
  const { id } = await client.agents.create({ name: "Bot" });
  await open("/agents");
  await link("Bot").click();
  await field("Instructions").fill("One.");
  const save = await t.holdRequest("PUT", "/v1/agents/*");
  await button("Save").click();
  await backDuring(t, save, "Bot (draft)");
  await page.goForward();
  expect(await button("Discard").isDisabled()).toBe(true);
  await page.goBack();
  await link("Bot (draft)").waitFor();
  await save.cut();
  await see("The save of Bot did not finish");
  await link("Bot (draft)").click();
  await see("The last save got no reply");

  const reply = await t.holdReply("PUT", "/v1/agents/*");
  await button("Save").click();
  await reply.sent;
  await page.reload();
  await see("Saved Bot");
  expect(await button("Save").count()).toBe(0);

  expect(await client.agents.get(id)).toMatchObject({ instructions: "One.", version: 2 });
});

test("a notice of a failed write comes only when it is true, and goes when it no longer is", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  const { id } = await client.agents.create({ name: "Bot" });
  await client.agents.disable(id);
  await open("/agents");
  await link("Bot").click();
  const enable = await t.holdRequest("POST", "/enable");
  await button("Enable").click();
  await backDuring(t, enable, "No instructions");
  await enable.cut();
  await see("Enable Bot");
  await button("Dismiss").click();

  await page.goForward();
  await field("Instructions").fill("One.");
  const save = await t.holdRequest("PUT", "/v1/agents/*");
  await button("Save").click();
  await (await save.held).fetch();
  await link("History").click();
  await field("Version").waitFor();
  await t.settled();
  const read = await t.holdRequest("GET", `/v1/agents/${id}`);
  await save.cut();
  await see("It got no reply, so it may be stored.");
  await read.release();
  await see("Saved Bot");
  expect(await page.getByText("did not finish").count()).toBe(0);
});

test("a question goes when a return from another tab shows that it no longer applies", async (t) => {
  const { page, client, open, button, field, see } = t;
  const dialog = page.getByRole("dialog");
  const { id } = await client.agents.create({ name: "Bot" });
  await open(`/agents/${id}`);
  await field("Instructions").fill("One.");
  const save = await t.holdRequest("PUT", "/v1/agents/*");
  await button("Save").click();
  await save.cut();
  await button("Discard").click();
  await client.agents.update(id, { instructions: "One." });
  await t.comeBack();
  await see("Saved Bot");
  await field("Instructions").fill("Mine.");
  await see("Unsaved changes");
  expect(await dialog.count()).toBe(0);

  await client.agents.update(id, { instructions: "Theirs." });
  await button("Save").click();
  await see("Someone else saved a change");
  await client.agents.delete(id);
  await t.comeBack();
  await see("This was deleted while you were editing");
  expect(await dialog.count()).toBe(0);
});

test("a return from another tab keeps a promotion's form and the history, and renews the verdict", async (t) => {
  const { client, open, button, link, card, field, see } = t;
  const { id } = await client.prompts.create({ name: "greet", template: "One." });
  await open(`/prompts/${id}/versions`);
  await button("Promote v1").click();
  await field("Label").fill("staging");
  await client.prompts.update(id, { template: "Two." });
  await t.comeBack();
  await see("v1 → v2");
  expect([await field("Label").inputValue(), await field("Version").inputValue()]).toEqual(["staging", "1"]);
  await button("Cancel").click();

  await client.labels.set(id, "production", { version: 1 });
  await client.labels.set(id, "production", { canary: { version: 2, percent: 50 } });
  await link("Releases").click();
  await see("0 runs against 0 runs");
  await t.settled();
  await client.runs.get((await client.generate({ promptId: id })).id);
  const history = await t.holdRequest("GET", "/v1/audit?*");
  await t.comeBack();
  await history.held;
  await see("Label moved", card("History"));
  await see("1 run", card("Verdict on production"));
});

test("a creation keeps the caret, and its retry overwrites no other prompt unasked", async (t) => {
  const { page, client, open, button, link, card, field, see } = t;
  const stored = async () =>
    Object.fromEntries((await client.prompts.list()).data.map(({ name, template }) => [name, template]));
  async function createUnheard(name) {
    await link("Prompts").first().click();
    await link("New prompt").click();
    await field("Name").fill(name);
    await field("Template").fill("First.");
    await t.loseReply("POST", "/v1/prompts");
    await button("Create prompt").click();
    await see("Could not reach");
  }
  await open("/prompts/new");
  await field("Name").fill("a");
  await t.loseReply("POST", "/check");
  await field("Template").fill("Hi {{name}}");
  await button("Try again", card("Check")).click();
  await see("name", card("Variables").locator("code"));
  const reply = await t.holdReply("POST", "/v1/prompts");
  await field("Template").press("Control+s");
  await reply.sent;
  await page.keyboard.type(" there");
  reply.release();
  await link("Versions").waitFor();
  await page.keyboard.type(", Ann");
  await button("Save").click();
  await see("Saved a@v2");
  expect(page.url()).toContain("/prompts/prompt_");

  await createUnheard("b");
  await field("Name").fill("c");
  await field("Template").fill("Second.");
  await button("Create prompt").click();
  await see("An earlier try created b");
  await button("Create another").click();
  await see("Saved c@v1");

  await createUnheard("d");
  await client.prompts.update((await client.prompts.resolve("d")).promptId, { template: "Theirs." });
  await field("Template").fill("Mine.");
  await button("Create prompt").click();
  await see("It has been edited since");
  await field("Replace d with what is in this form").check();
  await button("Replace it").click();
  await see("Saved d@v3");
  expect(await stored()).toEqual({ a: "Hi {{name}} there, Ann", b: "First.", c: "Second.", d: "Mine." });
});

test("an agent's page shows its newest state, and a delete asks again if it would take more", async (t) => {
  const { page, client, open, button, field, see } = t;
  const dialog = page.getByRole("dialog");
  const { id } = await client.agents.create({ name: "Bot", instructions: "Old." });
  await open(`/agents/${id}`);
  await button("Disable").click();
  await t.loseReply("POST", "/disable");
  await button("Disable", dialog).click();
  await see("Could not reach", dialog);
  await button("Cancel").click();

  const enable = await t.holdReply("POST", "/enable");
  await button("Enable").click();
  await enable.sent;
  await field("Instructions").fill("New.");
  await button("Save").click();
  await see("Saved Bot");
  await t.settled();
  const read = await t.holdRequest("GET", `/v1/agents/${id}`);
  enable.release();
  await read.held;
  expect(await field("Instructions").inputValue()).toBe("New.");

  await button("Delete Bot").click();
  await see("No recent caller would break", dialog);
  await client.prompts.create({ name: "late", template: "Hi", agentId: id });
  await button("Delete", dialog).click();
  await see("the 1 prompt linked to it: late.", dialog);
  expect((await client.prompts.list()).data).toHaveLength(1);
  await button("Delete", dialog).click();
  await see("Deleted Bot");
});
