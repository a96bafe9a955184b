import { expect } from "vitest";
import { FEE_OUTPUT } from "./fixtures.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

test("a save, a delete or a disable that would break callers asks first, and names them", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  const dialog = page.getByRole("dialog");
  const agent = await client.agents.create({ name: "Bot" });
  const { id } = await client.prompts.create({ name: "greet", template: "Hi {{name}}", agentId: agent.id });
  for (const name of ["Ann", "Bo"])
    await client.generate({ agentId: agent.id, promptId: "greet", variables: { name } });
  await open(`/prompts/${id}`);
  await field("Template").fill("Hi {{who}}");
  await see("Callers get this change as soon as it is saved");
  await button("Save").click();
  await see('needs the variable "who"', dialog);
  await see("Test: 2 calls in 30 days, the last", dialog);
  await button("Cancel").click();
  await field("Template").fill("Hi {{name}}");
  await field("Name").fill("hello");
  await button("Save").click();
  await see('Callers ask for "greet" by name', dialog);
  expect(await client.prompts.get(id)).toMatchObject({ name: "greet", version: 1 });
  await button("Save anyway").click();
  await see("Saved hello@v1");

  await link("Agents").click();
  await link("Bot").click();
  await button("Disable").click();
  await see('The agent "Bot" is in use', dialog);
  await button("Cancel").click();
  await button("Delete Bot").click();
  await see("the 1 prompt linked to it: hello.", dialog);
  expect(await button("Delete", dialog).isDisabled()).toBe(true);
  await field("Delete it anyway, and break these callers").check();
  await t.loseReply("DELETE", "/v1/agents/*");
  await button("Delete", dialog).click();
  await see("Deleted Bot");
});

test("a lost reply doubles neither an agent nor a prompt, and loses no later typing", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  await open("/agents/new");
  await field("Name").fill("Bot");
  await t.loseReply("POST", "/v1/agents");
  await button("Create agent").click();
  await see("Could not reach");
  await field("Instructions").fill("Typed after.");
  await button("Create agent").click();
  await see("Saved Bot");
  expect((await client.agents.list()).data.filter(({ name }) => name === "Bot")).toMatchObject([
    { instructions: "Typed after." },
  ]);

  await link("Prompts").click();
  await link("New prompt").click();
  await field("Name").fill("greet");
  await field("Template").fill("Hi");
  await t.loseReply("POST", "/v1/prompts");
  await button("Create prompt").click();
  await see("Could not reach");
  await button("Create prompt").click();
  await link("Versions").waitFor();
  await field("Template").fill("Hello \n");
  await t.loseReply("PATCH", "/v1/prompts/prompt_*");
  await button("Save").click();
  await see("v2+");
  await button("Save").waitFor({ state: "hidden" });
  expect((await client.audit.list({ action: "prompt" })).data).toHaveLength(2);

  await field("Template").fill("A slip \n");
  await page.route("**/v1/prompts/prompt_*", async (route) => {
    if (route.request().postDataJSON()?.dryRun !== false) return route.fallback();
    await route.fetch();
    await page.context().setOffline(true);
    await route.abort();
  });
  await button("Save").click();
  await see("The last save got no reply");
  await page.locator(".page > [role=alert]").waitFor();
  await page.unrouteAll();
  await page.context().setOffline(false);
  await field("Template").fill("Hello");
  await button("Save").click();
  await see("Saved greet@v4");
  expect((await client.prompts.list()).data).toMatchObject([{ template: "Hello" }]);
});

test("a conflict shows who changed what, and typing during a slow save reverts nothing", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  const dialog = page.getByRole("dialog");
  const { id } = await client.prompts.create({ name: "terms", system: "Old.", template: "Go." });
  await open(`/prompts/${id}`);
  await field("Template").fill("Mine.");
  const other = await t.newTab();
  await other.open(`/prompts/${id}`);
  await other.field("System").fill("Theirs.");
  await other.field("Template").fill("Run.");
  await other.button("Save").click();
  await other.see("Saved terms@v2");
  await other.page.close();
  await button("Save").click();
  await see(/^Test .*changed system, template/, dialog);
  await see("You both edited Template.", dialog);
  expect(await dialog.locator("ins").allTextContents()).toEqual(["Theirs.", "Run."]);

  const slow = await t.holdReply("PATCH", "/v1/prompts/prompt_*");
  await button("Save anyway").click();
  await slow.sent;
  await field("Template").fill("Mine, and more.");
  await link("Agents").click();
  await link("New agent").waitFor();
  await page.goBack();
  await field("Template").waitFor();
  slow.release();
  await see("Saved terms@v3");
  await button("Save").click();
  await see("Saved terms@v4");
  expect(await client.prompts.get(id)).toMatchObject({ system: "Theirs.", template: "Mine, and more." });
});

test("a version's note asks before it replaces someone else's, but not the user's own unheard one", async (t) => {
  const { page, client, open, see, button, field } = t;
  const { id } = await client.prompts.create({ name: "greet", template: "One." });
  const note = async () => (await client.prompts.get(id)).note;
  await open(`/prompts/${id}`);
  await field("Version note").fill("Mine.");
  await client.prompts.update(id, { note: "Theirs." });
  await button("Save").click();
  await see("You both edited", page.getByRole("dialog"));
  await see("Theirs.", page.getByRole("dialog"));
  expect(await note()).toBe("Theirs.");

  await t.loseReply("PATCH", `/v1/prompts/${id}`);
  await button("Save anyway").click();
  await see("Could not reach");
  expect(await note()).toBe("Mine.");
  await field("Version note").fill("Mine, edited.");
  await button("Save").click();
  await expect.poll(note, { timeout: 20_000 }).toBe("Mine, edited.");
});

test("a note that is typed again after a lost reply stays, and a new version does not seem to delete it", async (t) => {
  const { page, client, open, see, button, field } = t;
  const { id } = await client.prompts.create({ name: "greet", template: "One." });
  await open(`/prompts/${id}`);
  await field("Version note").fill("Mine.");
  await t.loseReply("PATCH", `/v1/prompts/${id}`);
  await button("Save").click();
  await see("Could not reach");
  await t.settled();
  for (const text of ["Mine.!", "Mine."]) await field("Version note").fill(text);
  await button("Save").click();
  await see("Saved greet");
  expect((await client.prompts.get(id)).note).toBe("Mine.");

  await field("System").fill("Be brief.");
  await client.prompts.update(id, { template: "Two." });
  await button("Save").click();
  await see("Their change", page.getByRole("dialog"));
  expect(await page.getByRole("dialog").textContent()).not.toContain("Mine.");
});

test("a note that is typed back during a slow save of something else is no edit", async (t) => {
  const { client, open, see, button, field } = t;
  const { id } = await client.prompts.create({ name: "greet", template: "One.", note: "First." });
  await open(`/prompts/${id}`);
  await field("Description").fill("Greets.");
  const save = await t.holdReply("PATCH", `/v1/prompts/${id}`);
  await button("Save").click();
  await save.sent;
  for (const text of ["First.!", "First."]) await field("Version note").fill(text);
  save.release();
  await see("Saved greet");
  await field("Template").fill("Two.");
  await button("Save").click();
  await see("Saved greet@v2");
  expect((await client.prompts.get(id)).note).toBeUndefined();
});

test("someone else's change shows their new note for the same version", async (t) => {
  const { page, client, open, see, button, field } = t;
  const { id } = await client.prompts.create({ name: "greet", template: "One.", note: "First." });
  await open(`/prompts/${id}`);
  await field("Tags").fill("mine");
  await client.prompts.update(id, { note: "Reviewed.", description: "Greets." });
  await button("Save").click();
  await see("Their change", page.getByRole("dialog"));
  expect(await page.getByRole("dialog").textContent()).toContain("Reviewed.");
});

test("disabling an agent does not overtake its draft, and its history shows each change", async (t) => {
  const { page, client, open, button, link, card, field, see } = t;
  const { id } = await client.agents.create({ name: "Bot", instructions: "Be long." });
  const [first, second] = (await client.models()).data.map((model) => model.id);
  await open(`/agents/${id}`);
  await field("Instructions").fill("Be brief.");
  await field("Fallback model").selectOption(second);
  await field("Fallback model 2").selectOption(first);
  await button("Disable").click();
  await button("Disable", page.getByRole("dialog")).click();
  await button("Enable").waitFor();
  await button("Save").click();
  await see("Saved Bot");
  expect(await client.agents.get(id)).toMatchObject({ status: "disabled", fallbackModels: [second, first] });
  await link("History").click();
  await page.reload();
  await see("brief", card("Instructions").locator("ins mark"));
  await see("changed instructions, fallback models", card("Changes"));
});

test("a draft whose prompt was deleted elsewhere can be reached and saved as a new one", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  const { id } = await client.prompts.create({
    name: "terms",
    system: "Kept.",
    template: "Go.",
    userId: "ada",
  });
  await open(`/prompts/${id}`);
  await field("Template").fill("Mine.");
  await button("Discard").click();
  await button("Cancel").click();
  await client.prompts.delete(id);
  await button("Save").click();
  await see("This was deleted while you were editing");
  await link("Prompts", page.getByRole("main")).click();
  await link("terms (draft)").click();
  await button("Save as new").click();
  await link("Versions").waitFor();
  expect((await client.prompts.list()).data).toMatchObject([
    { name: "terms", system: "Kept.", template: "Mine.", userId: "ada" },
  ]);
});

test("a draft outlives a reload, even one during its creation, and a note can be cleared", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  page.on("dialog", (warning) => warning.accept());
  await open("/prompts/new");
  await field("Name").fill("greet");
  await field("Template").fill("Hi");
  await field("Version note").fill("First.");
  await t.loseReply("POST", "/v1/prompts");
  await button("Create prompt").click();
  await see("Could not reach");
  await page.reload();
  await button("Create prompt").click();
  await link("Versions").waitFor();
  expect(await field("Version note").inputValue()).toBe("First.");
  await field("Template").fill("Hello");
  expect(await field("Version note").inputValue()).toBe("");
  await field("Template").fill("Hi");
  await field("Version note").fill("");
  await link("Prompts", page.getByRole("main")).click();
  await page.reload();
  await link("greet (draft)").click();
  await button("Save").click();
  await see("Saved greet@v1");
  await button("Save").waitFor({ state: "hidden" });
  expect((await client.prompts.list()).data.map(({ version, note }) => [version, note ?? ""])).toEqual([
    [1, ""],
  ]);
});

test("turns, rules, cited fields and details are written in forms, with each mistake at its place", async (t) => {
  const { page, client, open, button, link, card, field, see } = t;
  const flagged = () => page.locator(".flagged").allTextContents();
  const schemaWith = (type) =>
    `{\n "type": "object",\n "properties": {\n  "fee": {"type": [${type}, "null"]}\n },\n "required": ["fee"]\n}`;
  await open("/prompts/new");
  await field("Name").fill("fee");
  await field("Template").fill("Read.");
  for (const [index, text] of ["Ready.", "Ready?"].entries()) {
    await button("Add a turn").click();
    await field(`Turn ${index + 1}`).fill(text);
    await field(`Speaker of turn ${index + 1}`).selectOption(index ? "user" : "assistant");
  }
  await button("Move turn 2 up").click();

  await field("The answer is").selectOption("object");
  for (const type of ['"intger"', "integer"]) {
    await field("Schema").fill(schemaWith(type));
    await see(type === "integer" ? "Schema is not JSON" : /^Schema, at fee › type: A type is/, card("Check"));
    await expect.poll(flagged, { timeout: 20_000 }).toEqual([`  "fee": {"type": [${type}, "null"]}\n`]);
  }
  await field("Schema").fill(schemaWith('"integer"'));
  await button("Add a rule").click();
  await field("Rule 1").fill("fe > 0");
  await field("Tell the model, if it is false").fill("A fee is above 0.");
  await see(/^Rule 1: .*"fe"/, card("Check"));
  expect(await flagged()).toEqual(["fe > 0\n"]);
  await field("Rule 1").fill("fee > 0");
  await button("Add a cited field").click();
  await field("Cited field 1").fill("fees");
  await field("The quote must state").selectOption("minorUnits");
  await see('Cited field 1: The schema has no field "fees"', card("Check"));
  expect(await field("Cited field 1").getAttribute("aria-invalid")).toBe("true");
  await field("Cited field 1").fill("fee");
  await button("Add a cited field").click();
  await field("Cited field 2").fill("fee");
  await see('"fee" is cited twice', card("Check"));
  await button("Remove cited field 2").click();

  await page.getByText("Examples", { exact: true }).click();
  await field("Examples as JSON").fill('[\n{"input": "a", "output": "b"},\n{"input": 5, "output": "b"}\n]');
  await page.getByText("Examples", { exact: true }).click();
  await see("Example 2, at input: Expected text.", card("Check"));
  await button("Go to line 3").click();
  await page.locator("textarea[name='/examples']:focus").fill("");

  await field("Description").fill("Finds the fee.");
  await field("Tags").fill("legal\nbilling");
  await field("Version note").fill("First try.");
  await button("Create prompt").click();
  await link("Versions").click();
  await see("First try.");
  expect((await client.prompts.list()).data[0]).toMatchObject({
    description: "Finds the fee.",
    tags: ["legal", "billing"],
    messages: [
      { role: "user", text: "Ready?" },
      { role: "assistant", text: "Ready." },
    ],
    output: {
      rules: [{ rule: "fee > 0", message: "A fee is above 0." }],
      cite: { fee: { match: "minorUnits" } },
    },
  });
});

test("a rollback starts from where the label is, and a lost reply does not take it two steps", async (t) => {
  const { page, client, open, button, see } = t;
  const dialog = page.getByRole("dialog");
  const { id } = await client.prompts.create({ name: "greet", template: "1" });
  for (const template of ["2", "3", "4"]) await client.prompts.update(id, { template });
  for (const version of [1, 2]) await client.labels.set(id, "production", { version });
  await open(`/prompts/${id}/releases`);
  await button("Roll back").waitFor();
  await client.labels.set(id, "production", { version: 3 });
  await button("Roll back").click();
  await see("v3 → v2", dialog);
  await client.labels.set(id, "production", { version: 4 });
  await button("Roll back", dialog).click();
  await see("Someone else changed production", dialog);
  await see("v4 → v3", dialog);
  await page.context().setOffline(true);
  await button("Roll back", dialog).click();
  await see("Could not reach", t.card("Labels"));
  await see("Could not reach", dialog);
  await page.context().setOffline(false);
  await t.loseReply("POST", "/rollback");
  await button("Roll back", dialog).click();
  await page.locator(".page > [role=alert]").first().waitFor({ state: "hidden" });
  await see("Could not reach", dialog);
  const slow = await t.holdReply("POST", "/rollback");
  await button("Roll back", dialog).click();
  await slow.sent;
  await page.keyboard.press("Escape");
  expect(await button("Cancel", dialog).isDisabled()).toBe(true);
  slow.release();
  await see("production is now v3");
  expect((await client.labels.get(id, "production")).version).toBe(3);
});

test(
  "on a phone, a canary shows with its verdict, ignoring is undone, and a label in use is removed",
  async (t) => {
    const { page, client, open, button, link, card, field, see } = t;
    const dialog = page.getByRole("dialog");
    const { id } = await client.prompts.create({ name: "fee", template: "Read {{text}}." });
    await client.prompts.update(id, { template: "Read." });
    await client.prompts.update(id, { output: FEE_OUTPUT });
    const canary = { version: 2, percent: 25 };
    await client.labels.set(id, "production", { version: 1, canary, ignoreVariables: ["text"] });
    await client.generate({ promptId: "fee", variables: { text: "a" } });
    await open("/prompts");
    await see("production · v1, 25% on v2");
    await link("fee").click();
    await link("Releases").click();
    await see("Not yet known", card("Verdict on production"));
    await see("Test", card("History"));
    expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);

    await button("Promote").click();
    await field("Version").fill("3");
    await see("it needs documents to quote from", dialog);
    await field("As a canary, for a share of the traffic").check();
    await field("Share, in percent").fill("100");
    await see("Share: Use a number that is below 100.", dialog);
    await button("Cancel").click();

    await button("Stop ignoring").click();
    await button("Ignore it").click();
    await button("Stop ignoring text").click();
    await button("Ignore it").waitFor();
    await see("v1 with v2 at 25% ignoring text → v1 with v2 at 25%", dialog);
    await field("Move it anyway, and break these callers").check();
    await button("Apply").click();
    await see("production is now");
    expect(await client.labels.get(id, "production")).toMatchObject({ canary, ignoreVariables: [] });

    await button("Remove production").click();
    await field("Remove it anyway, and break these callers").check();
    await button("Remove", dialog).click();
    await see("No labels");
  },
  { viewport: { width: 360, height: 740 } },
);
