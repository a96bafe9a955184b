import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { Gate } from "../../src/simulator/script.ts";
import { PIXEL, paragraph, pdfBytes, wordBytes } from "../support/files.ts";
import { sendMessage } from "./calls.ts";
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
  await see("scan.pdf is not a PDF, a Word file, an image or UTF-8 text");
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

test("the request is shown as it was sent, after a refit and by a fallback, with its turns", async (t) => {
  const { page, client, server, open, button, card, drop, see } = t;
  const messages = [
    { role: "user", text: "Be brief." },
    { role: "assistant", text: "I will." },
  ];
  const fallback = "claude-haiku-4-5";
  const prompt = { name: "brief", messages, template: "Sum up.", fallbackModels: [fallback] };
  const { id } = await client.prompts.create(prompt);
  const tooLong = { status: 400, message: "prompt is too long: 400000 tokens > 200000 maximum" };
  server.simulator.script({ error: { status: 529 } }, { error: tooLong }, "Short.");
  await open(`/playground?prompt=${id}`);
  await drop("long.txt", longContract(20_000));
  await see("document:long.txt");
  await button("Run").click();
  await see(`Fallback: ${fallback}`, card("Answer of v1"));
  for (const text of ["as sent", "turn 1, user", "turn 2, assistant", `on ${fallback}`, "The budget cut"])
    await see(text, card("Request"));
  await see("The model did not see the end of long.txt");
  await page.getByText("Exact request").click();
  const shown = JSON.parse(await card("The provider's request").textContent());
  expect(server.simulator.requests.at(-1)).toMatchObject(shown);
});

test("two prices can be told apart, and an answer is marked once the inputs have changed", async (t) => {
  const { page, client, server, open, button, card, field, see } = t;
  const { id } = await client.prompts.create({ name: "reply", system: POLICY, template: "{{ticket}}" });
  await client.prompts.update(id, { system: `Be kind.\n${POLICY}` });
  await client.generate({ promptId: `${id}@v2`, variables: { ticket: "Warm up." } });
  server.simulator.script(...[1, 2].map(() => ({ text: "Soon.", outputTokens: 13_000 })));
  await open(`/playground?prompt=${id}&a=1&b=2`);
  await field("ticket").fill("When?");
  await button("Run both").click();
  await see(/The cheaper is v2, by \$0\.0\d+ .* Only v2 read the cache/);
  const prices = await page.locator(".trial footer strong").allTextContents();
  expect(prices.join(" ")).toMatch(/^(\$0\.\d{4}) (?!\1)\$0\.\d{4}$/);

  await field("ticket").fill("Why?");
  await see("This is for earlier inputs", card("Answer of v2"));
  expect(await page.getByText("as sent").count()).toBe(0);
  await field("ticket").fill("When?");
  await see("as sent");
  expect(await page.getByText("earlier inputs").count()).toBe(0);
  await page.reload();
  expect(await field("ticket").inputValue()).toBe("When?");
});

test("another prompt can be run while the first still streams", async (t) => {
  const { client, server, open, button, card, field, see } = t;
  const { id } = await client.prompts.create({ name: "one", template: "One." });
  const { id: next } = await client.prompts.create({ name: "two", template: "Two." });
  const gate = new Gate();
  server.simulator.script({ text: "First half. Other part.", deltas: 2, thinkingTokens: 0, gate }, "Second.");
  await open(`/playground?prompt=${id}`);
  await button("Run").click();
  await see("First half");
  const slow = await t.holdReply("GET", `/${next}`);
  await field("Prompt").selectOption(next);
  await slow.sent;
  expect(await card("Answer of v1").count()).toBe(0);
  slow.release();
  await see("No answer yet");
  await button("Run").click();
  await see("Run details");
  gate.open();
  expect(await card("Answer of v1").textContent()).not.toMatch(/First half|Stopped/);
});

test("evidence marks where a document was cut, and says when the model saw none", async (t) => {
  const { page, client, server, open, button, link, card, field, drop, see } = t;
  const { id } = await client.prompts.create({ name: "fee", template: "Extract.", output: FEE_OUTPUT });
  const fee = "They pay a fee of USD 90 each month.";
  server.simulator.script(
    { json: { fee: 90, law: null, citations: [{ field: "fee", quote: fee }] } },
    ...Array(2).fill({ json: { fee: null, law: null, citations: [] } }),
  );
  await open(`/playground?prompt=${id}`);
  await drop("msa.txt", `${fee}\n${longContract(40_000)}`);
  await page.getByText("Options").click();
  await field("Window").fill("8000");
  await field("Max tokens").fill("1000");
  await button("Run").click();
  await link("Evidence", card("Answer of v1")).click();
  for (const text of ["1 of 1 grounded", "1 empty", "Cut here"]) await see(text);
  const seen = (await page.locator(".passage[data-unseen=false]").allTextContents()).join("");
  const [{ text: sent }] = server.simulator.requests.at(-1).messages[0].content;
  expect(sent.replace(/<\/?untrusted_document.*?>/g, "").trim()).toBe(seen.trim());

  await client.accounts.updateOwn({ keepText: true });
  const documents = [{ text: longContract(40_000), minTokens: 9000 }];
  const run = await client.generate({ promptId: id, documents, maxTokens: 1000, budget: { window: 8000 } });
  await page.goto(`${server.url}/playground?run=${run.id}`);
  await see("dropped", card("Request"));
  await button("Run").click();
  await see("The model saw no document");
  await link("Evidence", card("Answer of v1")).click();
  await see("The model saw none of this document");
  expect(await page.getByRole("main").textContent()).not.toContain("grounded");
});

test("a PDF, a Word file and an image are dropped, and each quote leads to its page", async (t) => {
  const { page, server, open, button, card, field, drop, see } = t;
  const [fee, law] = ["The fee is USD 90 each month.", "The laws of Delaware apply."];
  await open("/playground");
  await field("Message").fill("What are the terms?");
  const files = {
    "lease.pdf": pdfBytes(["Notice must be given in writing.", fee]),
    "terms.docx": wordBytes(paragraph(law)),
    "logo.png": Buffer.from(PIXEL.data, "base64"),
  };
  for (const [name, bytes] of Object.entries(files)) {
    await drop(name, bytes);
    await button(`Remove ${name}`).waitFor();
  }
  await drop("vast.pdf", Buffer.concat([files["lease.pdf"], Buffer.alloc(11 * 2 ** 20)]));
  await see("vast.pdf is over the limit of 11 MiB");
  const citations = [
    { claim: "It costs 90.", document: 0, quote: fee },
    { claim: "Delaware governs.", document: 1, quote: law },
  ];
  server.simulator.script({ text: "It costs 90. Delaware governs.", citations });
  await button("Run").click();
  await see("It costs 90.[1] Delaware governs.[2]");
  expect(await card("Request").getByTitle("document:logo.png").count()).toBe(1);
  await card("Sources").getByRole("link", { name: "page 2" }).click();
  const passage = page.locator(".passage", { has: page.locator("mark") });
  expect(await passage.textContent()).toContain(`Page 2${fee}`);
  await card("Sources").getByRole("link", { name: "terms.docx" }).click();
  expect(await card("terms.docx").locator("mark").textContent()).toBe(law);
});

test("a run opens with its kept call, which is sent again as it was, or says that none was kept", async (t) => {
  const { page, client, server, open, button, card, field, see } = t;
  const template = "{{ ticket }}{{ note }} {{ items[0] }}";
  const { id } = await client.prompts.create({ name: "reply", syntax: "jinja", template });
  const call = {
    promptId: id,
    variables: { ticket: "Where?", note: "", items: [7] },
    documents: [{ text: "Packed.", title: "Status" }],
    output: { type: "text", cite: true },
    maxTokens: 900,
    cache: { ttl: "1h", documents: true },
  };
  const unkept = await client.generate(call);
  await client.accounts.updateOwn({ keepText: true });
  const kept = await client.generate(call);
  const sent = server.simulator.requests.at(-1);
  await client.prompts.update(id, { template: "Changed." });

  await open(`/playground?run=${unkept.id}`);
  await see("Its call was not kept");
  await field("ticket").fill("My own");
  await page.goto(`${server.url}/playground?run=${kept.id}`);
  await see("The form was filled from");
  await button("Run").click();
  await see("Run details", card("Answer of v1"));
  expect(server.simulator.requests.at(-1)).not.toBe(sent);
  expect(server.simulator.requests.at(-1)).toEqual({ ...sent, stream: true });
  // Neither another run nor a reload takes away what was typed.
  await page.reload();
  await t.link("Run details").click();
  await t.link("Open in playground").click();
  await page.getByText("The form was filled from").filter({ hasNotText: kept.id }).waitFor();
  await page.reload();
  await button("Put my earlier inputs back").click();
  await page.reload();
  expect(await field("ticket").inputValue()).toBe("My own");

  await client.prompts.delete(id);
  await page.goto(`${server.url}/playground?run=${kept.id}`);
  await see("has been deleted");
});

test("answers, their evidence and the chosen prompt outlive a reload, in each of two tabs", async (t) => {
  const { page, client, server, open, button, link, card, field, drop, see } = t;
  const { id } = await client.prompts.create({ name: "fee", template: "Extract.", output: FEE_OUTPUT });
  const quote = "They pay a fee of USD 90 each month.";
  const answer = { json: { fee: 90, law: null, citations: [{ field: "fee", quote }] } };
  server.simulator.script(answer, "The other tab's.");
  await open(`/playground?prompt=${id}`);
  await drop("lease.pdf", pdfBytes(["Terms.", quote]));
  await see("lease.pdf");
  const slow = await t.holdReply("POST", "/generation");
  await button("Run").click();
  await slow.sent;
  const other = await t.newTab();
  await other.open("/playground");
  await other.field("Message").fill("Hello");
  await other.button("Run").click();
  await other.see("The other tab's.");
  await page.bringToFront();
  slow.release();

  await card("Answer of v1").getByRole("link", { name: /^fee/ }).click();
  await card("lease.pdf").waitFor();
  await page.reload();
  expect(await card("lease.pdf").locator("mark").textContent()).toBe(quote);
  await link("Playground", page.getByRole("main")).click();
  await see("as sent");
  expect(await field("Prompt").inputValue()).toBe(id);
  expect(await page.getByText("earlier inputs").count()).toBe(0);

  await page.getByText("Options").click();
  await field("Max tokens").fill("900");
  await page.reload();
  await see("This is for earlier inputs");
  await page.getByText("Options").click();
  await field("Max tokens").fill("");
  await see("as sent");

  await button("Remove lease.pdf").click();
  await page.reload();
  await see("This is for earlier inputs");
  await link("Evidence", card("Answer of v1")).click();
  expect(await card("lease.pdf").locator("mark").textContent()).toBe(quote);
  await other.page.reload();
  await other.see("The other tab's.");
});

test("a call that a lost reply or a reload cut off says that it may have been billed", async (t) => {
  const { page, server, open, button, card, field, see } = t;
  const gate = new Gate();
  server.simulator.script("Lost.", { text: "First half. Other part.", deltas: 2, thinkingTokens: 0, gate });
  await open("/playground");
  await field("Message").fill("Hello");
  await t.loseReply("POST", "/generation");
  await button("Run").click();
  await see("It may have been billed");
  await button("Run").click();
  await see("First half");
  expect(await page.getByText("may have been billed").count()).toBe(0);
  await page.reload();
  await see("It may have been billed");
  await see("First half", card("Answer"));
  gate.open();
  await button("Run").click();
  await see("Run details");
});

test("an answer gives up its room to what was typed, and says which of its documents are gone", async (t) => {
  const { page, server, open, button, link, field, drop, see } = t;
  server.simulator.script({ text: "Words.", citations: [{ claim: "Words.", document: 0, quote: "Begin." }] });
  await open("/playground");
  await field("Message").fill("What is in it?");
  // The browser has room for the form and the answer, which holds the request, but not for more.
  await drop("first.txt", `Begin.${" ".repeat(2_000_000)}End.`);
  await see("first.txt");
  await button("Run").click();
  await see("Run details");
  await page.reload();
  await see("as sent");
  await drop("second.txt", " word".repeat(400_000));
  await see("second.txt");
  await page.reload();
  await button("Remove second.txt").waitFor();
  await link("Evidence", page.getByRole("main")).click();
  // The form still has the document that the answer quotes.
  expect(await page.locator("mark").textContent()).toBe("Begin.");

  await page.goBack();
  await drop("third.txt", " word".repeat(400_000));
  await see("third.txt");
  await Promise.all([page.reload(), page.waitForEvent("dialog").then((dialog) => dialog.accept())]);
  await link("Evidence", page.getByRole("main")).click();
  await see("Its documents were too large to keep through a reload");
  await page.goBack();
  await see("This is for earlier inputs");
});

test(
  "a call to /v1/messages opens with its last turn, and says what is left out",
  async (t) => {
    const { page, client, server, key, open, button, link, field, see } = t;
    await client.accounts.updateOwn({ keepText: true });
    const id = await sendMessage(server, key, {}, { system: "Be brief." });
    await open(`/runs/${id}`);
    await button("Save as a test case").click();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button("Download", page.getByRole("dialog")).click(),
    ]);
    expect(await json(await download.createReadStream())).toMatchObject({
      cases: [{ id, question: "Hello?" }],
    });
    await link("Open in playground").click();
    await see("leaves out its system text and settings");
    expect(await field("Message").inputValue()).toBe("Hello?");

    await client.agents.update("default", { instructions: "Be kind." });
    const messages = [
      { role: "user", content: "As JSON?" },
      { role: "assistant", content: "{" },
    ];
    const prefilled = await sendMessage(server, key, {}, { model: "claude-haiku-4-5", messages });
    await page.goto(`${server.url}/playground?run=${prefilled}`);
    await see("leaves out its prefill and settings");
    await see("adds its agent's instructions and tools");
    expect(await field("Message").inputValue()).toBe("As JSON?");
  },
  { scopes: ["run", "read", "write", "messages"] },
);
