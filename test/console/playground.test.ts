import { expect } from "vitest";
import { Gate } from "../../src/simulator/script.ts";
import { FEE_OUTPUT, HOSTING, longContract, POLICY, storeExample } from "./fixtures.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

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
