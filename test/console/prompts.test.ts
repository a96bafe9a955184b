import { expect } from "vitest";
import { FEE_OUTPUT, POLICY } from "./fixtures.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

test("a prompt is created, run, edited, compared, promoted and rolled back", async (t) => {
  const { page, client, server, open, button, link, card, field, see } = t;
  const dialog = page.getByRole("dialog");
  const live = async () => (await client.prompts.resolve("greet")).version;
  await open("/prompts");
  await link("New prompt").click();
  await field("Name").fill("greet");
  await field("Template").fill("Say hello to {{name}}.");
  expect(await page.locator(".pce-line .variable").allTextContents()).toEqual(["{{name}}"]);
  await button("Create prompt").click();

  await link("Open in playground").click();
  await field("name").fill("Ann");
  server.simulator.script("Hello, Ann.");
  await button("Run").click();
  await see("Hello, Ann.", card("Answer of v1"));
  expect(JSON.stringify(server.simulator.requests.at(-1).messages)).toContain("Say hello to Ann.");

  await page.goBack();
  await link("Releases").click();
  await button("Set a label").click();
  await button("Promote", dialog).click();
  await see("production is now v1");
  await link("Editor").click();
  await field("Template").fill("Say goodbye to {{name}}.");
  await page.keyboard.press("Control+s");
  await see("Saved greet@v2");
  expect(await live()).toBe(1);

  await link("Versions").click();
  await card("Template").waitFor();
  expect(await page.locator("del mark").allTextContents()).toEqual(["hello"]);
  expect(await page.locator("ins mark").allTextContents()).toEqual(["goodbye"]);
  await button("Promote v2").click();
  await see("v1 → v2", dialog);
  // Enter can follow a keystroke before the next frame, while the dialog still shows the earlier plan.
  const couldConfirm = await field("Version").evaluate(async (input) => {
    input.value = "1";
    input.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((drawn) => queueMicrotask(drawn));
    return !input.form.querySelector("[type=submit]").disabled;
  });
  expect(couldConfirm).toBe(false);
  await field("Version").fill("2");
  await button("Promote", dialog).click();
  await see("production is now v2");
  expect(await live()).toBe(2);

  await link("Releases").click();
  await button("Roll back").click();
  await see("v2 → v1", dialog);
  await button("Roll back", dialog).click();
  await see("production is now v1");
  expect(await live()).toBe(1);
});

test("a move that would break callers is held back until they are kept working", async (t) => {
  const { page, client, open, button, field, see } = t;
  const dialog = page.getByRole("dialog");
  const { id } = await client.prompts.create({ name: "greet", template: "Greet {{name}} in {{tone}}." });
  await client.labels.set(id, "production", { version: 1 });
  await client.prompts.update(id, { template: "Greet {{name}}." });
  const { id: runId } = await client.generate({
    promptId: "greet",
    variables: { name: "Ann", tone: "verse" },
  });
  await client.runs.get(runId);

  await open(`/prompts/${id}/releases`);
  await button("Promote").click();
  await field("As a canary, for a share of the traffic").check();
  await field("Share, in percent").fill("25");
  await see("with v2 at 25%", dialog);
  await see('"tone"', dialog);
  expect(await button("Start canary").isDisabled()).toBe(true);
  await button("Ignore it").click();
  await button("Start canary").click();
  await see("production is now");
  expect(await client.labels.get(id, "production")).toMatchObject({
    version: 1,
    canary: { version: 2, percent: 25 },
    ignoreVariables: ["tone"],
  });
});

test("a finding points at the line that was typed, and goes when it is fixed", async ({
  page,
  open,
  button,
  card,
  field,
  see,
}) => {
  await open("/prompts/new");
  await field("System").fill(`\n\nBe brief.\nToday is {{today}}.\n${POLICY}`);
  await see('"today"', card("Check"));
  await page.locator(".flagged").waitFor();
  expect(await page.locator(".flagged").textContent()).toBe("Today is {{today}}.\n");
  await button("Go to line 4").click();
  expect(await field("System").evaluate((area) => area.selectionStart)).toBe(12);
  await field("today is constant").check();
  await see("Nothing here defeats the cache.");
});

test("an edit survives another view, and overwrites no one else's unless asked", async (t) => {
  const { client, open, button, link, field, see } = t;
  const kept = { output: FEE_OUTPUT, examples: [{ input: "a", output: "b" }], maxTokens: 500 };
  const { id } = await client.prompts.create({ name: "terms", system: "Old.", template: "Go.", ...kept });
  await open(`/prompts/${id}`);
  await field("Template").fill("Mine.");
  await field("System").fill("");
  await link("Runs").click();
  await client.prompts.update(id, { template: "Theirs." });
  await link("Prompts").click();
  await link("terms").click();
  expect(await field("Template").inputValue()).toBe("Mine.");

  await button("Save").click();
  await see("Someone else saved a change");
  expect((await client.prompts.get(id)).template).toBe("Theirs.");
  await button("Save anyway").click();
  await see("Saved terms@v3");
  expect((await client.prompts.versions.get(id, 3)).definition).toEqual({ template: "Mine.", ...kept });
});

test("typing in a CRLF text changes only what was typed", async (t) => {
  const { page, client, open, link, field, see } = t;
  const texts = { system: "One 😀\r\nTwo\r\nThree", template: "Go\r\non." };
  const { id } = await client.prompts.create({ name: "windows", ...texts });
  await open(`/prompts/${id}`);
  await field("System").focus();
  for (const key of ["Control+Home", "ArrowDown", "End"]) await page.keyboard.press(key);
  await page.keyboard.type("!\nMore");
  await page.keyboard.press("Control+s");
  await see("Saved windows@v2");
  expect(await client.prompts.get(id)).toMatchObject({ ...texts, system: "One 😀\r\nTwo!\r\nMore\r\nThree" });
  await link("Versions").click();
  await see("More", page.locator("ins"));
  expect(await page.locator("ins").allTextContents()).toEqual(["Two!", "More"]);
});

test("a save leaves the fields that someone else changed, and a discard shows them", async (t) => {
  const { page, client, open, button, link, field, see } = t;
  const { id } = await client.prompts.create({ name: "terms", system: "Old.", template: "Go." });
  await open(`/prompts/${id}`);
  await field("Template").fill("Mine.");
  await client.prompts.update(id, { name: "renamed", system: "Theirs." });
  await button("Save").click();
  await button("Save anyway").click();
  await see("Saved renamed@v3");
  expect(await client.prompts.get(id)).toMatchObject({ system: "Theirs.", template: "Mine." });

  await field("Template").fill("Again.");
  await client.prompts.update(id, { system: "Newer." });
  await button("Save").click();
  await see("Someone else saved");
  await button("Cancel").click();
  await button("Discard").click();
  await button("Discard", page.getByRole("dialog")).click();
  await see("Newer.");
  await field("Template").fill("Last.");
  await see("Unsaved changes");
  expect(await button("Save anyway").count()).toBe(0);
  await link("Open in playground").click();
  await see("This runs the saved text");

  await link("Agents").click();
  await link("Default").click();
  await field("Instructions").fill("Mine.");
  await client.agents.update("default", { maxTokens: 700 });
  await button("Save").click();
  await button("Save anyway").click();
  await see("Saved Default");
  expect(await client.agents.get("default")).toMatchObject({ instructions: "Mine.", maxTokens: 700 });

  await link("Settings").click();
  await field("Name").fill("Legal");
  await link("Runs").click();
  await client.accounts.updateOwn({ keepText: true });
  await link("Settings").click();
  await button("Save").click();
  await see("Legal", page.getByRole("banner"));
  expect((await client.accounts.own()).keepText).toBe(true);
});

test("an old version of a long history is compared and run, with JSON for Jinja", async (t) => {
  const { page, client, server, open, button, card, field, see } = t;
  const template = (n) => `Take ${n}: {% for item in items %}{{ item.sku }};{% endfor %}`;
  const { id } = await client.prompts.create({ name: "order", syntax: "jinja", template: template(1) });
  for (let n = 2; n <= 60; n++) await client.prompts.update(id, { template: template(n) });
  await open(`/prompts/${id}/versions?to=3`);
  await see("v2 → v3", card("Template"));

  await page.goto(`${server.url}/playground?prompt=${id}`);
  const options = field("Version").locator("option");
  await options.filter({ hasText: "older" }).waitFor({ state: "attached" });
  while ((await options.last().textContent()) !== "v1") {
    const count = await options.count();
    await field("Version").selectOption("older");
    await expect.poll(() => options.count(), { timeout: 20_000 }).toBeGreaterThan(count);
  }
  expect(await field("Version").inputValue()).toBe("60");
  await field("Version").selectOption("2");
  await field("items is JSON").check();
  await field("items").fill('[{"sku": "A1"}, {"sku": "B2"}]');
  await card("Answer of v2").waitFor();
  await button("Run").click();
  await see("Take 2: A1;B2;", card("Answer of v2"));
});

test(
  "markup in names, prompts, documents and answers stays text",
  async (t) => {
    const { page, client, server, open, button, link, card, field, drop, see, settled } = t;
    const markup = '<img src=x onerror="window.ran=1"><b id=made>b</b><script>ran=1</script>';
    async function expectInert() {
      await see(markup, page.getByRole("main"));
      await settled();
      expect(await page.locator("main img, main script, #made").count()).toBe(0);
      expect(await page.evaluate(() => window.ran)).toBeUndefined();
    }
    await client.accounts.updateOwn({ keepText: true });
    const { id } = await client.prompts.create({ name: markup, system: markup, template: "{{__proto__}}" });
    await client.prompts.update(id, { system: `Now ${markup}`, output: FEE_OUTPUT });
    const agent = await client.agents.create({ name: markup, instructions: markup });
    server.simulator.script(markup);
    const chat = await client.chat({ message: markup });
    const { id: runId } = await chat.result;

    await open();
    for (const path of [
      "/prompts",
      `/prompts/${id}`,
      `/prompts/${id}/versions`,
      `/agents/${agent.id}`,
      "/activity",
      `/sessions/default/${chat.sessionId}`,
      `/runs/${runId}`,
    ]) {
      await page.goto(server.url + path);
      await expectInert();
    }

    await page.goto(`${server.url}/playground?prompt=${id}&a=1`);
    await field("__proto__").fill("plain data");
    await drop(markup, `Governed by ${markup}.`);
    await button(`Remove ${markup}`).waitFor();
    server.simulator.script(markup);
    await button("Run").click();
    await link("Run details").waitFor();
    expect(await card("Answer 1").textContent()).toBe(markup);
    expect(JSON.stringify(server.simulator.requests.at(-1).messages)).toContain("plain data");
    await expectInert();

    await field("Version").selectOption("2");
    server.simulator.script({
      json: { fee: null, law: markup, citations: [{ field: "law", quote: markup }] },
    });
    await card("Answer of v2").waitFor();
    await button("Run").click();
    await link("Evidence", card("Answer of v2")).click();
    expect(await card("Document text").locator("mark").textContent()).toContain("<b id=made>b</b>");
    await expectInert();
  },
  { bypassCSP: true },
); // Without the policy, so that the rendering alone is what keeps it inert.
