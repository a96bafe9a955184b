import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { entries, entry, insert } from "../store/ledger/fixtures.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { createBatch, sendMessage } from "./calls.ts";
import { FEE_OUTPUT } from "./fixtures.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();
const ALL_SCOPES = { scopes: ["run", "read", "write", "messages"] };

const cells = (within, title) => within.locator(`td[data-title="${title}"]`).allTextContents();

async function downloaded(page, trigger) {
  const [file] = await Promise.all([page.waitForEvent("download"), trigger.click()]);
  return readFileSync(await file.path(), "utf8");
}

/** A run whose first answer breaks the schema, and whose second has one field that no quote proves. */
async function repairedRun({ client, server }) {
  const citations = [{ field: "fee", quote: "The fee is 4,800 dollars a month." }];
  const { id: promptId } = await client.prompts.create({
    name: "terms",
    template: "For {{ who }}.",
    output: FEE_OUTPUT,
  });
  server.simulator.script(...[-1, 4800].map((fee) => ({ json: { fee, law: "Mars", citations } })));
  const documents = [{ title: "Lease", text: "The fee is 4,800 dollars a month. Nothing else is agreed." }];
  return client.generate({ promptId, variables: { who: "<b>Ann</b>" }, documents });
}

test("a run shows its whole call, repairs and dropped fields, and is saved as a case", async (t) => {
  const { page, client, open, see, card, button, link } = t;
  await client.accounts.updateOwn({ keepText: true });
  const { id } = await repairedRun(t);
  await open(`/runs/${id}`);
  await see('"who": "<b>Ann</b>"', card("The call"));
  await page.getByText("Document Lease").click();
  await see("Nothing else is agreed.", card("The call"));
  await see("It was -1", card("Rejected answers"));
  await see('The model wrote "Mars"', card("Dropped fields"));
  await see("Default, version 1", card("Details"));
  await link("Test", card("Details")).waitFor();
  expect(await cells(card("Attempts"), "Attempt")).toEqual(["1", "2"]);

  await button("Save as a test case").click();
  expect(
    JSON.parse(await downloaded(page, button("Download", page.getByRole("dialog")))).cases,
  ).toMatchObject([
    {
      id,
      unconfirmed: true,
      variables: { who: "<b>Ann</b>" },
      documents: [{ title: "Lease", text: expect.stringContaining("4,800") }],
      expected: { fee: 4800, law: null },
    },
  ]);
  await link("Open in playground").click();
  await expect.poll(() => t.field("who").inputValue(), { timeout: 20_000 }).toBe("<b>Ann</b>");
});

test(
  "with no text kept, a run still gives its reason, its faults and its fallback",
  async (t) => {
    const { page, client, server, key, open, see, card, link } = t;
    const { id } = await repairedRun(t);
    await client.agents.update("default", { fallbackModels: ["claude-haiku-4-5"] });
    server.simulator.script(
      { error: { status: 400, message: "The image is too wide." } },
      { error: { status: 529 } },
    );
    await client.runs.get(await sendMessage(server, key));
    await client.runs.get(await sendMessage(server, key));
    await open(`/runs/${id}`);
    await see("Attempt 1: fee", card("Rejected answers"));
    await see("law: The model gave no quote", card("Dropped fields"));

    await link("Usage").click();
    await link("See which").click();
    await link("Messages API").click();
    await see("asked for claude-sonnet-5-6, and fell back to claude-haiku-4-5");
    await page.goto(`${server.url}/runs?status=failed`);
    await see("The image is too wide.");
    await link("Messages API").click();
    await see("The image is too wide.", page.getByRole("alert"));
  },
  ALL_SCOPES,
);

test("a thumb survives a slow or lost reply, its comment a reload, and the app's score stays", async (t) => {
  const { page, client, open, see, card, button, field } = t;
  const { id } = await client.generate({ prompt: "Hello?" });
  await client.runs.score(id, { name: "helpful", value: 0.25, comment: "Too short." });
  await open(`/runs/${id}`);
  await see("Too short.", card("Scores"));
  await t.loseReply("POST", "/scores");
  const { sent, release } = await t.holdReply("POST", "/scores");
  await button("Good answer").click();
  await sent;
  await button("Bad answer").click();
  release();
  await t.settled();
  expect(await button("Bad answer").getAttribute("aria-pressed")).toBe("true");
  expect(await page.getByRole("alert").count()).toBe(0);
  await field("Comment on your thumb").fill("Rude.");
  await page.reload();
  await button("Save comment").click();
  await see("Rude.", card("Scores"));

  await page.reload();
  expect(await button("Bad answer").getAttribute("aria-pressed")).toBe("true");
  expect((await client.runs.get(id)).scores).toEqual({ helpful: 0.25, thumbs: 0 });
});

test("a comment that was saved just before a reload does not overwrite a newer one", async (t) => {
  const { page, client, open, see, card, button, field } = t;
  const { id } = await client.generate({ prompt: "Hello?" });
  await client.runs.score(id, { name: "thumbs", value: 1 });
  await open(`/runs/${id}`);
  await field("Comment on your thumb").fill("Older.");
  const { sent } = await t.holdReply("POST", "/scores");
  await button("Save comment").click();
  await sent;
  await page.reload();
  await see("Older.", card("Scores"));
  await client.runs.score(id, { name: "thumbs", value: 1, comment: "Newer." });
  await button("Bad answer").click();
  await expect
    .poll(async () => (await client.runs.get(id)).scores, { timeout: 20_000 })
    .toEqual({ thumbs: 0 });
  expect((await client.runs.get(id)).scoreComments).toEqual({ thumbs: "Newer." });
});

test("a run is usable while its content is slow or lost, and two tabs keep each other's scores", async (t) => {
  const { client, open, see, card, button } = t;
  await client.accounts.updateOwn({ keepText: true });
  const { id } = await client.generate({
    prompt: "Hello?",
    documents: [{ title: "Lease", text: "Rent is due." }],
  });
  const { release } = await t.holdReply("GET", "/content");
  await t.loseReply("GET", "/content");
  await open(`/runs/${id}`);
  await see("Could not reach", card("The call"));
  await see("Rent is due.", card("The call"));
  await button("Try again").click();

  const tab = await t.newTab();
  await tab.open(`/runs/${id}`);
  await tab.button("Bad answer").click();
  await tab.field("Comment on your thumb").fill("From another tab.");
  await tab.button("Save comment").click();
  await tab.see("From another tab.", tab.card("Scores"));
  await t.page.bringToFront();
  await button("Good answer").click();
  await see("From another tab.", card("Scores"));
  await tab.page.bringToFront();
  await tab.field("Comment on your thumb").fill("Edited.");
  await tab.button("Save comment").click();
  await tab.see("Edited.", tab.card("Scores"));
  expect((await client.runs.get(id)).scores).toEqual({ thumbs: 1 });
  release();
  await see("Document Lease", card("The call"));
});

test("runs are filtered by key, score, grounding and metadata, and a wrong filter is kept to correct", async (t) => {
  const { page, id: accountId, keyId, client, server, open, see, button, field } = t;
  const other = await server.client.keys.create({ name: "Nightly", accountId });
  const run = (name, fields) =>
    entry({ accountId, keyId, startedAt: Date.now(), promptRef: name, ...fields });
  const scored = run("scored");
  await insert(server.env.DB, [
    scored,
    run("nightly", { keyId: other.id }),
    run("shaky", { groundingRatio: 0.2 }),
    run("solid", { groundingRatio: 1 }),
    run("acme", { metadata: { customer: "A&B" } }),
  ]);
  await client.runs.score(scored.id, { name: "helpful", value: 0.3 });
  const expectRows = (...names) =>
    expect.poll(() => page.locator(".row-link").allTextContents(), { timeout: 20_000 }).toEqual(names);
  async function filter(values) {
    await button("More filters").click();
    for (const [label, value] of Object.entries(values)) await field(label).fill(value);
    await button("Apply").click();
  }

  await open("/runs");
  await field("Key").selectOption({ label: "Nightly" });
  await expectRows("nightly");
  await field("Key").selectOption("");
  await filter({ Score: "helpful", "Max score": "50" });
  await see("Max score:", page.getByRole("dialog").getByRole("alert"));
  await field("Max score").fill("0.5");
  await button("Apply").click();
  await expectRows("scored");
  await button("Score helpful").click();
  await filter({ "Max grounding": "0.5" });
  await expectRows("shaky");
  await filter({ "Max grounding": "", "Metadata field": "customer", "Metadata value": "A&B" });
  await expectRows("acme");
  await page.reload();
  await expectRows("acme");
});

test("Back returns to the same rows at the same place, after newer runs and a reload", async (t) => {
  const { page, id: accountId, server, open, see, button, link } = t;
  const startedAt = Date.now() - 60_000;
  await insert(
    server.env.DB,
    entries(120, (i) => ({ accountId, startedAt: startedAt - i, promptRef: `run ${i}` })),
  );
  await open("/runs");
  await button("Show more").click();
  await link("run 80").scrollIntoViewIfNeeded();
  const top = async () => Math.round((await link("run 80").boundingBox()).y);
  const before = await top();
  await link("run 80").click();
  await see("Input and cache");
  await insert(server.env.DB, entries(60, { accountId, startedAt: Date.now(), promptRef: "newer" }));
  await page.reload();
  await see("Input and cache");
  await page.goBack();
  await expect.poll(top, { timeout: 20_000 }).toBe(before);
  expect(await page.locator(".row-link").count()).toBe(100);
  await button("Refresh").click();
  await see("newer");
});

test("Refresh shows the newest runs after a load that failed, and so does its retry", async (t) => {
  const { page, id: accountId, server, open, see, button } = t;
  const add = (promptRef) => insert(server.env.DB, [entry({ accountId, startedAt: Date.now(), promptRef })]);
  await insert(server.env.DB, entries(60, { accountId, startedAt: Date.now() - 60_000 }));
  await open("/runs");
  await page.locator(".row-link").nth(35).click();
  await see("Input and cache");
  await add("second");
  await t.loseReply("GET", "/v1/runs?*");
  await page.goBack();
  await see("Could not reach");
  await button("Refresh").click();
  await see("second");
  expect(await page.evaluate(() => scrollY)).toBe(0);

  await add("third");
  await t.loseReply("GET", "/v1/runs*");
  await button("Refresh").click();
  await see("Could not reach");
  await page.evaluate(() => scrollTo(0, 20));
  // A click of Playwright's own might scroll back to the top.
  await button("Try again").dispatchEvent("click");
  await see("third");
});

test("Back returns to the same rows after a Refresh that found nothing new", async (t) => {
  const { page, id: accountId, server, open, see, button } = t;
  await insert(server.env.DB, entries(3, { accountId, startedAt: Date.now() - 60_000 }));
  await open("/runs");
  await page.locator(".row-link").first().click();
  await see("Input and cache");
  await page.goBack();
  await page.locator(".row-link").first().waitFor();
  await Promise.all([page.waitForResponse("**/v1/runs*"), button("Refresh").click()]);
  await t.settled();
  await page.goForward();
  await see("Input and cache");
  await insert(server.env.DB, [entry({ accountId, startedAt: Date.now() })]);
  await page.goBack();
  await page.locator(".row-link").first().waitFor();
  expect(await page.locator(".row-link").count()).toBe(3);
});

test("a failed read that is tried again from the top of Runs shows the new runs", async (t) => {
  const { page, id: accountId, server, open, see, button } = t;
  await insert(server.env.DB, entries(60, { accountId, startedAt: Date.now() - 60_000 }));
  await open("/runs");
  await page.locator(".row-link").nth(35).scrollIntoViewIfNeeded();
  await insert(server.env.DB, [entry({ accountId, startedAt: Date.now(), promptRef: "newer" })]);
  await t.loseReply("GET", "/v1/runs?*");
  await t.comeBack();
  await see("Could not reach");
  await page.evaluate(() => scrollTo(0, 0));
  await button("Try again").click();
  await see("newer");
});

test("a return from another tab shows new runs, and takes no rows away", async (t) => {
  const { page, id: accountId, keyId, server, open, see, button, comeBack } = t;
  const rows = page.locator(".row-link");
  await insert(server.env.DB, entries(120, { accountId, keyId, startedAt: Date.now() - 60_000 }));
  await open("/runs");
  await see("Test · model-a");
  await insert(server.env.DB, [entry({ accountId, startedAt: Date.now(), promptRef: "newer" })]);
  await comeBack();
  await see("newer");

  // One click can both focus the window and ask for more.
  const reread = await t.holdReply("GET", "/v1/runs*");
  await comeBack();
  await reread.sent;
  await button("Show more").click();
  await rows.nth(99).waitFor();
  reread.release();
  await t.settled();
  expect(await rows.count()).toBe(100);

  await page.context().setOffline(true);
  await comeBack();
  await see("Could not reach");
  expect(await rows.count()).toBe(100);
  expect(await button("Load them").count()).toBe(0);
});

test("no row or total is shown under another filter than its own, and names that are lost say so", async (t) => {
  const { page, id: accountId, keyId, server, open, see, button, field, link } = t;
  await insert(server.env.DB, entries(51, { accountId, keyId, startedAt: Date.now() }));
  await t.loseReply("GET", "/v1/account/keys?*");
  await open("/runs");
  await button("Load them").click();
  await see("Test · model-a");
  await t.loseReply("GET", "/v1/runs?cursor=*");
  await button("Show more").click();
  await see("Could not reach");

  const runs = await t.holdReply("GET", "/v1/runs?status=*");
  await field("Status").selectOption("succeeded");
  await runs.sent;
  expect(await page.getByRole("row").count()).toBe(0);
  runs.release();
  await button("Show more").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);

  await link("Usage").click();
  await see("51 runs");
  await t.settled();
  const usage = await t.holdReply("GET", "/v1/usage?*");
  await button("Earlier").click();
  await usage.sent;
  expect(await page.getByText("51 runs").count()).toBe(0);
  usage.release();
  await see("No runs in this period");
});

test("a slow filter does not pull the user back to the runs", async (t) => {
  const { page, server, open, see, button, link } = t;
  await open("/alarms");
  await link("Runs").click();
  const { sent, release } = await t.holdReply("GET", "/v1/runs?limit=1");
  await button("More filters").click();
  await button("Apply").click();
  await sent;
  await page.goBack();
  await see("No alarms");
  const reply = page.waitForEvent("requestfinished", (request) => request.url().endsWith("limit=1"));
  release();
  await reply;
  await link("Batches").click();
  await see("No batches");
  await page.goBack();
  expect(page.url()).toBe(`${server.url}/alarms`);
});

test("usage says when rows are left out, and groups scores and latency by key and metadata", async (t) => {
  const { page, id: accountId, keyId, client, server, open, see, card, button, field, link } = t;
  const runs = entries(60, (i) => ({
    accountId,
    keyId,
    startedAt: Date.now(),
    userId: `user ${i}`,
    durationMs: 10 * (i + 1),
    metadata: { plan: i < 20 ? "free" : "paid" },
  }));
  await insert(server.env.DB, runs);
  for (const [index, value] of [1, 0.5].entries())
    await client.runs.score(runs[index].id, { name: "helpful", value });
  const breakdown = card("Breakdown");
  await open("/usage?by=user");
  await see("These are the 50 that used the most tokens. The others made 10 runs.");
  await button("Show up to 200").click();
  await expect.poll(() => breakdown.locator(".row-link").count(), { timeout: 20_000 }).toBe(60);
  expect(await breakdown.getByText("The others made").count()).toBe(0);
  await see("0.75", card("Scores"));
  await link("user 40").scrollIntoViewIfNeeded();
  const before = await link("user 40").boundingBox();
  await link("user 40").click();
  await button("User user 40").waitFor();
  await page.goBack();
  await expect.poll(() => link("user 40").boundingBox(), { timeout: 20_000 }).toEqual(before);

  await field("Group").selectOption("key");
  await field("Measure").selectOption("latency");
  await see("300 ms", breakdown);
  expect(await cells(breakdown, "Key")).toEqual(["Test", "All"]);
  await field("Group").selectOption("metadata");
  await field("Measure").selectOption("quality");
  await field("Metadata field").fill("plan");
  await page.keyboard.press("Enter");
  await see("0.75 (2)", breakdown.getByRole("row", { name: "free" }));
  await link("free").click();
  await button("Metadata value free").waitFor();
  await expect.poll(() => page.locator(".row-link").count(), { timeout: 20_000 }).toBe(20);
});

test("the totals of Usage keep up with a breakdown that is read later", async (t) => {
  const { page, id: accountId, server, open, see, field } = t;
  const add = (length) => insert(server.env.DB, entries(length, { accountId, startedAt: Date.now() }));
  await add(4);
  await open("/usage");
  await see("4 runs", page.locator(".stats"));
  await add(3);
  await field("Group").selectOption("key");
  await see("7 runs", page.locator(".stats"));

  await t.loseReply("GET", "/v1/usage?*groupBy=model*");
  await field("Group").selectOption("model");
  await see("Could not reach");
  await t.settled();
  await add(1);
  await t.button("Try again").click();
  await see("8 runs", page.locator(".stats"));

  await add(1);
  await t.link("Usage").click();
  await see("9 runs", page.locator(".stats"));
});

test("a list keeps its length when Back restores a page that must be loaded again", async (t) => {
  const { page } = t;
  const expectRows = (length) =>
    expect.poll(() => page.locator(".row-link").count(), { timeout: 20_000 }).toBe(length);
  await insert(t.server.env.DB, entries(120, { accountId: t.id, startedAt: Date.now() - 60_000 }));
  await t.open("/runs");
  await t.button("Show more").click();
  await expectRows(100);
  const loaded = page.waitForEvent("load");
  // Playwright turns the back/forward cache off, so this plays its part and that of the later page.
  await page.evaluate(() => {
    sessionStorage.setItem("preamble.page", "later");
    dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }));
  });
  await loaded;
  await expectRows(100);
  await page.reload();
  await expectRows(50);
});

test("both halves of Usage are read again when the address changes but its meaning does not", async (t) => {
  const add = (n) => insert(t.server.env.DB, entries(n, { accountId: t.id, startedAt: Date.now() }));
  const all = () => t.card("Breakdown").getByRole("row").last().getByRole("cell").allTextContents();
  await add(4);
  await t.open("/usage?days=30");
  await expect.poll(all, { timeout: 20_000 }).toContain("4");
  await add(3);
  await t.link("Usage").click();
  await t.see("7 runs", t.page.locator(".stats"));
  await expect.poll(all, { timeout: 20_000 }).toContain("7");
});

test("a breakdown keeps up with totals that are read later", async (t) => {
  const { page, id: accountId, server, open, see, button } = t;
  const add = (length) => insert(server.env.DB, entries(length, { accountId, startedAt: Date.now() }));
  const all = () => t.card("Breakdown").getByRole("row").last().getByRole("cell").allTextContents();
  await add(4);
  await open("/usage?by=metadata&field=customer");
  await expect.poll(all, { timeout: 20_000 }).toContain("4");
  await add(3);
  await t.loseReply("GET", "/v1/audit?*");
  await button("Group").click();
  // Newer rows would contradict the old totals, whose own error may be out of view.
  await see("Could not reach", t.card("Breakdown"));
  expect(await all()).toEqual([]);
  await add(2);
  await button("Try again", t.card("Breakdown")).click();
  await see("9 runs", page.locator(".stats"));
  await expect.poll(all, { timeout: 20_000 }).toContain("9");
});

test("a breakdown agrees with totals that are slow to show", async (t) => {
  const { page, id: accountId, server, open, see } = t;
  const add = (length) => insert(server.env.DB, entries(length, { accountId, startedAt: Date.now() }));
  await add(4);
  const { release } = await t.holdReply("GET", "/v1/audit?*");
  const reads = [true, false].map((isGrouped) =>
    page.waitForResponse(
      (reply) => /\/v1\/usage\?/.test(reply.url()) && reply.url().includes("groupBy=key") === isGrouped,
    ),
  );
  await open("/usage?by=key");
  await Promise.all(reads);
  await add(3);
  release();
  await see("4 runs", page.locator(".stats"));
  expect(await t.card("Breakdown").getByRole("row").last().getByRole("cell").allTextContents()).toContain(
    "4",
  );
});

test("Keys, Usage and Runs agree on what a broken stream cost", async (t) => {
  const { page, id: accountId, keyId, server, open, see, card } = t;
  const broken = { status: "cancelled", usageComplete: false, costNano: 1e9, unreportedCostNano: 0.5e9 };
  await insert(server.env.DB, [entry({ accountId, keyId, startedAt: Date.now(), ...broken })]);
  await open("/usage?days=month&by=key");
  await see("The provider reported $1.00. The other $0.50 is an estimate");
  await see("≈ $1.50", page.locator(".stats"));
  await see("≈ $1.50", card("Breakdown"));
  await page.goto(`${server.url}/runs`);
  await see("≈ $1.50");
  await open(`/keys?account=${accountId}`, ADMIN_KEY);
  await see("$1.50", page.getByRole("table"));
});

test(
  "a batch is followed to its end, with its cost and results",
  async (t) => {
    const { page, key, client, server, open, see, card, button, link } = t;
    const { id } = await createBatch(server, key, ["invoice-1", "invoice-2"]);
    server.simulator.script({ error: { status: 400, message: "Too long." } }, "Paid.");
    await open("/batches");
    await see("Not yet");
    await link(id).click();
    await see("Too long.", card("Results"));
    const { costUsd } = (await client.runs.list({ status: "succeeded" })).data[0];
    expect(Number((await card("Details").textContent()).match(/\$([\d.]+)/)[1])).toBeCloseTo(costUsd, 6);
    const results = await t.holdRequest("GET", "/results");
    await button("Download results").click();
    await page.goBack();
    await button("Refresh").waitFor();
    await results.cut();
    await see("The download did not finish");
    await page.goForward();
    expect(await downloaded(page, button("Download results"))).toContain("Paid.");
    await link("invoice-2").click();
    await link(id, card("Details")).waitFor();
  },
  ALL_SCOPES,
);

async function runningBatch({ page, key, server }) {
  const { id } = await createBatch(server, key, ["a"]);
  // The simulator ends a batch when it is first asked after, so the provider stays out of reach until the cancel.
  await page.route(`**/v1/messages/batches/${id}`, (route) => route.abort(), { times: 1 });
  return id;
}

test(
  "cancelling a batch asks first, and shows the truth after a lost reply",
  async (t) => {
    const { page, client, open, see, button } = t;
    const id = await runningBatch(t);
    await t.loseReply("POST", "/cancel");
    await open(`/batches/${id}`);
    await see("Could not reach");
    await button("Cancel batch").click();
    await button("Stop the batch").click();
    await button("Download results").waitFor();
    await expect.poll(async () => (await client.batches.get(id)).counts.canceled).toBe(1);
    expect(await page.getByRole("dialog").count()).toBe(0);
  },
  ALL_SCOPES,
);

test(
  "a cancel that comes after the batch's end says so",
  async (t) => {
    const { page, client, open, see, button } = t;
    const id = await runningBatch(t);
    await open(`/batches/${id}`);
    await button("Cancel batch").click();
    await client.batches.refresh(id);
    await button("Stop the batch").click();
    await button("Download results").waitFor();
    await see("cannot be canceled", page.getByRole("dialog"));
  },
  ALL_SCOPES,
);

test(
  "a user is erased only once their id is typed, and Back no longer shows their runs",
  async (t) => {
    const { page, key, client, server, open, see, button, field, link } = t;
    const ann = "ann/1 & co";
    for (const user of ["bob", ann])
      await client.runs.get(await sendMessage(server, key, { "x-ba-user-id": user }));
    await open("/runs");
    await link("Messages API").first().click();
    await link(ann).click();
    await see("1 run, 0 failed");
    await button("Erase user").click();
    await field("Type their id to confirm").fill("ann");
    expect(await button("Erase").isDisabled()).toBe(true);
    await field("Type their id to confirm").fill(ann);
    await t.loseReply("DELETE", "/v1/users/*");
    await button("Erase").click();
    await see("No answer came, so this may have taken effect.");
    await button("Erase").click();
    await see(`${ann} is erased.`);
    await page.evaluate(() => history.go(-2));
    await see("bob");
    expect(await page.getByRole("table").textContent()).not.toContain(ann);
  },
  ALL_SCOPES,
);
