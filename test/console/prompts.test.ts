import { expect } from "vitest";
import { Gate } from "../../src/simulator/script.ts";
import { FEE_OUTPUT, HOSTING, longContract, POLICY, storeExample } from "./fixtures.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

test("a prompt is created, run, edited, compared, promoted and rolled back", async (t) => {
  const { page, client, server, open, button, link, card, field, see } = t;
  const dialog = page.getByRole("dialog");
  const live = async () => (await client.prompts.resolve("greet")).version;
  await open();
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
  await see("25% on v2", dialog);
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
  await see('"today"', card("Cache check"));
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
  await button("Discard").click();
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

test("a stream that breaks shows its error, and loses neither the answer so far nor a chat's message", async (t) => {
  const { page, server, open, button, link, card, field, see } = t;
  const broken = { text: "First half. Other part.", deltas: 2, thinkingTokens: 0, fault: "close" };
  server.simulator.script(broken, broken);
  await open("/playground");
  await field("Message").fill("Hello");
  await button("Run").click();
  await card("Answer").getByRole("alert").waitFor();
  await see("First half", card("Answer"));

  await link("Sessions").click();
  await link("New chat").click();
  await field("Message").fill("Where is my order?");
  await button("Send").click();
  await page.getByRole("alert").waitFor();
  await link("Agents").click();
  await see("No instructions");
  await page.goBack();
  expect(await field("Message").inputValue()).toBe("Where is my order?");
});

test(
  "a quote is marked in the right one of several documents, past emoji and CRLF, on a phone",
  async (t) => {
    const { client, server, open, button, card, drop, see } = t;
    const { id } = await client.prompts.create({ name: "fee", template: "Extract.", output: FEE_OUTPUT });
    const citations = [{ field: "fee", quote: "a fee of USD 90 each month" }];
    server.simulator.script({ json: { fee: 90, law: null, citations } });
    await open(`/playground?prompt=${id}`);
    await drop(`${"Rahmenvertrag_".repeat(8)}.txt`, "Nothing 😀 here.");
    await see("Rahmenvertrag");
    await drop("b.txt", "\ufeff👩‍👩‍👧 e\u0301 </document>\r\n\r\nThey pay a fee of\r\nUSD 90 each month. 😀");
    await see("b.txt");
    await button("Run").click();
    await card("Answer of v1").getByRole("link", { name: /^fee/ }).click();
    expect(await card("b.txt").locator("mark").textContent()).toBe("a fee of\r\nUSD 90 each month");
    const title = card("b.txt").getByRole("heading");
    expect(await title.evaluate((h) => h.clientHeight < 30 && h.scrollWidth <= h.clientWidth)).toBe(true);
  },
  { viewport: { width: 360, height: 740 } },
);

test("an answer shows as it streams, and Stop keeps what came", async ({
  open,
  server,
  button,
  field,
  see,
  card,
}) => {
  const gate = new Gate();
  server.simulator.script({ text: "First half. Other part.", deltas: 2, thinkingTokens: 0, gate });
  await open("/playground");
  await field("Message").fill("Hello");
  await button("Run").click();
  await see("First half", card("Answer"));
  await button("Stop").click();
  await see("Stopped.");
  gate.open();
  expect(await card("Answer 1").textContent()).not.toContain("part.");
});

test("the picture shows a prefix written and then read, and what the budget cut", async (t) => {
  const { page, client, open, button, field, see, drop, card } = t;
  const billing = (name) =>
    page
      .getByRole("listitem")
      .filter({ has: page.getByTitle(name, { exact: true }) })
      .getAttribute("data-billing");
  const { id } = await client.prompts.create({ name: "reply", system: POLICY, template: "{{ticket}}" });
  await open(`/playground?prompt=${id}`);
  await see('needs the variable "ticket"');
  await field("ticket").fill("Where is my refund?");
  await see("5m marker");
  await button("Run").click();
  await see("Cache miss");
  expect([await billing("system"), await billing("template")]).toEqual(["written", "full"]);
  await field("ticket").fill("And my receipt?");
  await button("Run").click();
  await see("Cache hit");
  expect([await billing("system"), await billing("template")]).toEqual(["read", "full"]);

  await drop("long.txt", longContract(40_000));
  await page.getByText("Options").click();
  await field("Window").fill("8000");
  await field("Max tokens").fill("1000");
  await see(/The budget cut [\d,]+ tokens/, card("Request"));
  await drop("scan.pdf", [0x25, 0x50, 0xe2, 0xe3, 0xcf]);
  await see("scan.pdf is not UTF-8 text");
});

test("two versions extract side by side, and a field leads to its quote deep in a long contract", async (t) => {
  const { page, client, open, button, card, drop, see } = t;
  const text = longContract(340_000).replaceAll("\n", "\r\n");
  const { id } = await storeExample(client);
  await open(`/playground?prompt=${id}&a=1&b=2`);
  await drop("msa.txt", `\ufeff${text}`);
  await see("msa.txt");
  await button("Run both").click();
  await see("4850", card("Answer of v1"));
  await card("Answer of v2").getByRole("link", { name: "amount_minor" }).click();

  const quote = card("Document text").locator("[aria-current=true]");
  expect(await quote.textContent()).toContain("USD 4,850.00");
  const underItsMiddle = (mark) => {
    const { x, y, width, height } = mark.getClientRects()[0];
    return mark.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  };
  await expect.poll(() => quote.evaluate(underItsMiddle), { timeout: 20_000 }).toBe(true);
  expect((await card("Document text").textContent()) === text).toBe(true);
  expect(page.url()).toContain("/evidence?column=1&field=amount_minor");
});

test("evidence gives a dropped field's reason, and the repair's history", async (t) => {
  const { client, server, open, button, link, card, drop, see } = t;
  const { id } = await client.prompts.create({ name: "fee", template: "Extract.", output: FEE_OUTPUT });
  const citations = [
    { field: "fee", quote: "a fee of USD 4,850.00 per month" },
    { field: "law", quote: "the laws of the State of Delaware" },
  ];
  server.simulator.script(...[-5, 9000].map((fee) => ({ json: { fee, law: "Delaware", citations } })));
  await open(`/playground?prompt=${id}`);
  await drop("hosting.txt", HOSTING);
  await see("hosting.txt");
  await button("Run").click();
  await link("Evidence", card("Answer of v1")).click();

  await see("1 dropped");
  expect(await card("Fields").getByRole("link", { name: /^fee/ }).textContent()).toMatch(
    /9000Dropped.*does not state this value/,
  );
  expect(await card("Document text").locator("mark").allTextContents()).toEqual(
    citations.map(({ quote }) => quote),
  );
  await see("valid after 2 attempts");
  await see("It was -5", card("Repair"));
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
