import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { ADMIN_KEY } from "../support/api.ts";
import { actions } from "./actions.ts";
import { launch } from "./chromium.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

test("the link signs in, and its key reaches no address, history entry or localStorage", async (t) => {
  const { page, key, server, open, see, button } = t;
  const requested = [];
  page.on("request", (request) => requested.push(request.url().split("#")[0]));
  await open("/runs?status=failed");
  await see("No run matches");
  await see("No model is called");
  expect(page.url()).toBe(`${server.url}/runs?status=failed`);
  const { entries } = await (await page.context().newCDPSession(page)).send("Page.getNavigationHistory");
  const kept = await page.evaluate(() => JSON.stringify([{ ...localStorage }, document.cookie]));
  expect([kept, ...requested, ...entries.map(({ url }) => url)].join()).not.toContain(key);

  await t.loseReply("GET", "/v1/account");
  await page.reload();
  await button("Try again").click();
  await button("Sign out").click();
  await Promise.all([page.waitForEvent("load"), button("Sign out", page.getByRole("dialog")).click()]);
  await see("Sign in to Preamble");
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("a sign-out holds when the reload that ends it does not happen", async (t) => {
  const { page, key, open, button, field, see } = t;
  await open("/prompts/new");
  await field("Name").fill("greet");
  // The browser stays on its page after a 204, as it does after Stop.
  await page.route("**/prompts/new", (route) => route.fulfill({ status: 204 }), { times: 1 });
  await button("Sign out").click();
  await button("Sign out", page.getByRole("dialog")).click();
  await see("Sign in to Preamble");
  await field("API key").fill(key);
  await button("Sign in").click();
  expect(await field("Name").inputValue()).toBe("");
});

test("a sign-out that is cancelled changes nothing, and one that is confirmed cannot be stopped halfway", async (t) => {
  const { page, open, button, field, see } = t;
  await open("/prompts/new");
  await field("Name").fill("greet");
  await button("Sign out").click();
  // The question stays in sight when the menu that holds its button folds away.
  await page.setViewportSize({ width: 390, height: 850 });
  await button("Cancel").click();
  await page.setViewportSize({ width: 1360, height: 850 });
  await Promise.all([page.reload(), page.waitForEvent("dialog").then((dialog) => dialog.accept())]);
  expect(await field("Name").inputValue()).toBe("greet");

  // If the browser asked, this would stay on the page.
  page.on("dialog", (dialog) => dialog.dismiss());
  await button("Sign out").click();
  await Promise.all([page.waitForEvent("load"), button("Sign out", page.getByRole("dialog")).click()]);
  await see("Sign in to Preamble");
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
});

test("a page that Back brings to life after a sign-out is signed out too", async ({ page, open, see }) => {
  await open("/alarms");
  await see("No alarms");
  // Playwright turns the back/forward cache off, so this plays its part.
  await page.evaluate(() => {
    sessionStorage.clear();
    dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }));
  });
  await see("Sign in to Preamble");
});

/** With the back/forward cache on: types "Private", loads another page, runs `body` there, and goes Back. */
async function expectOnBack({ server, key }, expected, body) {
  const browser = await launch({ ignoreDefaultArgs: ["--disable-back-forward-cache"] });
  try {
    const page = await browser.newPage();
    await page.addInitScript(() =>
      addEventListener("pageshow", ({ persisted }) => persisted && localStorage.setItem("restored", "yes")),
    );
    const user = { page, ...actions(page, server.url, key) };
    await user.open("/sessions/default");
    await user.field("Message").fill("Private");
    await user.settled();
    const entries = await page.evaluate(() => history.length);
    await page.goto(`${server.url}/sessions/default?again`);
    await body(user);
    // This view stores no chats as it is left, which would hide what the restored page stores.
    await page.goto(`${server.url}/alarms`);
    await user.see("No alarms");
    await page.evaluate((entries) => history.go(entries - history.length), entries);
    // Playwright loses track of a page that is restored.
    const devtools = await page.context().newCDPSession(page);
    const expression = `localStorage.restored && {
      typed: document.querySelector("textarea")?.value,
      kept: JSON.stringify(sessionStorage),
      shown: document.body.innerText,
    }`;
    const read = async () =>
      (await devtools.send("Runtime.evaluate", { expression, returnByValue: true })).result.value;
    await expect.poll(read, { timeout: 20_000 }).toMatchObject(expected);
  } finally {
    await browser.close();
  }
}

test("a page that Back brings to life forgets its text after a sign-out, although the same key is back", (t) =>
  expectOnBack(
    t,
    { typed: "", kept: expect.not.stringContaining("Private") },
    async ({ page, button, field }) => {
      await button("Sign out").click();
      await Promise.all([page.waitForEvent("load"), button("Sign out", page.getByRole("dialog")).click()]);
      await field("API key").fill(t.key);
      await button("Sign in").click();
      await field("Message").waitFor();
    },
  ));

test("a page that Back brings to life shows what was typed since", (t) =>
  expectOnBack(t, { typed: "Typed since" }, ({ field }) => field("Message").fill("Typed since")));

test("a page that Back brings to life forgets its text after a visit to another account", (t) =>
  expectOnBack(t, { typed: "", kept: expect.not.stringContaining("Private") }, async ({ page, see }) => {
    for (const { id, key } of [await t.server.newAccount(), t]) {
      await page.goto(`${t.server.url}/alarms?as=${id}#key=${key}`);
      await see("No alarms");
    }
  }));

test("a page that Back brings to life says that a later page's change was cut off", (t) =>
  expectOnBack(t, { shown: expect.stringContaining("No answer came") }, async ({ page, link, button }) => {
    await t.client.accounts.updateOwn({ webhookUrl: "https://example.com/hook" });
    await page.evaluate(() => {
      const send = fetch;
      window.fetch = (url, init) => (init?.method === "PATCH" ? new Promise(() => {}) : send(url, init));
    });
    await link("Settings").click();
    await button("New secret").click();
    await button("Replace").click();
  }));

test("a wrong key is refused and forgotten, and a typed one is let in", async ({
  page,
  key,
  open,
  see,
  field,
  holdReply,
}) => {
  await open("/agents", "pre_wrong");
  await see("unauthorized");
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  await field("API key").fill(` ${key} `);
  const { sent, release } = await holdReply("GET", "/v1/account");
  await page.keyboard.press("Enter");
  await sent;
  expect(await field("API key").isEditable()).toBe(false);
  release();
  await see("No instructions");
});

test("a key that is revoked meanwhile leads back to the sign-in", async ({
  server,
  keyId,
  open,
  see,
  link,
  button,
}) => {
  await open("/prompts");
  await see("No prompts yet");
  await server.client.keys.revoke(keyId);
  await link("Agents").click();
  await button("Sign in again").click();
  await see("Sign in to Preamble");
});

test("an edit outlives a revoked key, but is not shown to another account", async (t) => {
  const { page, id: accountId, keyId, server, open, button, field } = t;
  async function replaceKey(revoked, key) {
    await server.client.keys.revoke(revoked);
    await button("Create prompt").click();
    // The editor's check may be refused too, and offer the same button.
    await button("Sign in again", page.locator(".save-bar")).click();
    await field("API key").fill(key);
    await button("Sign in").click();
  }
  const next = await server.client.keys.create({ name: "Next", accountId, scopes: ["read", "write"] });
  await open("/prompts/new");
  await field("Template").fill("An hour's work.");
  await replaceKey(keyId, next.key);
  expect(await field("Template").inputValue()).toBe("An hour's work.");

  page.on("dialog", (dialog) => dialog.accept());
  await replaceKey(next.id, (await server.newAccount()).key);
  expect(await field("Template").inputValue()).toBe("");
});

test("an edit outlives a revoked key that a link to another view replaces", async (t) => {
  const { page, id: accountId, server, open, button, field } = t;
  const next = await server.client.keys.create({ name: "Next", accountId, scopes: ["read", "write"] });
  await open("/prompts/new");
  await field("Template").fill("An hour's work.");
  await server.client.keys.revoke(t.keyId);
  await button("Create prompt").click();
  await button("Sign in again", page.locator(".save-bar")).click();
  page.on("dialog", (dialog) => dialog.accept());
  await open("/prompts", next.key);
  await t.link("New prompt").first().click();
  expect(await field("Template").inputValue()).toBe("An hour's work.");
});

test(
  "a key that only reads is offered no change and no run",
  async ({ page, id: accountId, server, open, see, link, button, field }) => {
    const writer = await server.client.keys.create({ name: "Writer", accountId, scopes: ["write"] });
    await server.clientFor(writer.key).prompts.create({ name: "greet", template: "Hello." });
    await open("/prompts");
    await link("greet").waitFor();
    expect([await link("New prompt").count(), await link("Keys").count()]).toEqual([0, 0]);
    await link("greet").click();
    expect(await field("Template").isEditable()).toBe(false);
    await link("Open in playground").click();
    await see("Exact request");
    expect(await button("Run").isDisabled()).toBe(true);
    await page.goto(`${server.url}/keys`);
    await see("Sign in with the admin key");
  },
  { scopes: ["read"] },
);

test(
  "a key that only runs lands in the playground, and can use it",
  async ({ server, open, see, button, field }) => {
    await open();
    await field("Message").fill("Hello");
    server.simulator.script("Hello to you.");
    await button("Run").click();
    await see("Hello to you.");
  },
  { scopes: ["run"] },
);

test("a key is made, shown once and revoked", async ({ page, id, server, open, see, button, field }) => {
  await open(`/keys?account=${id}`, ADMIN_KEY);
  await button("New key").click();
  await field("Name").fill("Billing");
  await field("Monthly limit, USD").fill("1,000");
  await page.keyboard.press("Enter");
  await see("Write a number in digits");
  expect(await page.locator(":focus").getAttribute("inputmode")).toBe("decimal");
  await field("Monthly limit, USD").fill("12.5");
  await button("Create key").click();
  const secret = await page.locator(".secret code").textContent();
  expect(await server.clientFor(secret).accounts.own()).toMatchObject({ id, key: { scopes: ["run"] } });
  await button("Done").click();
  await see("of $12.50");
  await expect.poll(() => page.content()).not.toContain(secret);

  await button("Revoke Billing").click();
  await button("Revoke").click();
  await see("Revoked");
  await expect(server.clientFor(secret).accounts.own()).rejects.toMatchObject({ code: "unauthorized" });
});

/** Like Duplicate tab, `window.open` copies sessionStorage. */
async function duplicate({ page, server }) {
  const [copy] = await Promise.all([
    page.waitForEvent("popup"),
    page.evaluate(() => void open(location.href)),
  ]);
  return { page: copy, ...actions(copy, server.url) };
}

test("a duplicated tab makes a key of its own, and shows no dialog that has been finished", async (t) => {
  const { page, id, server, open, button, field } = t;
  await open(`/keys?account=${id}`, ADMIN_KEY);
  await button("New key").click();
  await field("Name").fill("Billing");
  await page.reload();
  await field("Name").waitFor();
  const early = await duplicate(t);
  await page.bringToFront();
  await button("Create key").click();
  const billing = await page.locator(".secret code").textContent();
  await button("Done").click();

  await early.page.bringToFront();
  await early.field("Name").fill("Deploy");
  await early.page.getByRole("checkbox", { name: /^write/ }).check();
  await early.button("Create key").click();
  const deploy = await early.page.locator(".secret code").textContent();
  const scopesOf = async (key) => (await server.clientFor(key).accounts.own()).key.scopes;
  expect([await scopesOf(billing), await scopesOf(deploy)]).toEqual([["run"], ["run", "write"]]);

  const late = await duplicate(t);
  await late.see("Deploy");
  expect(await late.page.getByRole("dialog").count()).toBe(0);
});

test("of two webhook secrets, the one that is shown last is the live one", async (t) => {
  const { page, client, open, see, button, link } = t;
  await client.accounts.updateOwn({ webhookUrl: "https://example.com/hook" });
  await open("/alarms");
  await link("Settings").click();
  const replace = async () => {
    await button("New secret").click();
    await button("Replace").click();
  };
  const { sent, release } = await t.holdReply("PATCH", "/v1/account");
  await replace();
  await sent;
  await page.goBack();
  await see("No alarms");
  await page.goForward();
  await button("New secret").waitFor();
  const second = page.waitForRequest((request) => request.method() === "PATCH");
  await replace();
  // Time for the second reply to overtake the first, if it can.
  await page.waitForTimeout(1000);
  release();
  const { webhookSecret } = await (await (await second).response()).json();
  await button("Done").click();
  await see(webhookSecret, page.getByRole("dialog"));
});

test("New secret keeps an address whose save is still on its way", async (t) => {
  const { page, client, open, button, field } = t;
  await client.accounts.updateOwn({ webhookUrl: "https://example.com/old" });
  await open("/settings");
  await field("Webhook for alarms").fill("https://example.com/new");
  const save = await t.holdRequest("PATCH", "/v1/account");
  await button("Save").click();
  await save.held;
  const second = page.waitForRequest((request) => request.method() === "PATCH");
  await button("New secret").click();
  await button("Replace").click();
  // Time to read the old address, if it would.
  await page.waitForTimeout(1000);
  await save.release();
  await (await second).response();
  expect((await client.accounts.own()).webhookUrl).toBe("https://example.com/new");
});

test("a name with a trailing space is not taken for someone else's after a lost reply", async (t) => {
  const { client, open, see, button, field } = t;
  await open("/settings");
  await field("Name").fill("Legal ");
  await t.loseReply("PATCH", "/v1/account");
  await button("Save").click();
  await see("Could not reach");
  await button("Save").click();
  await see("Saved the settings");

  await open("/agents/new");
  await field("Name").fill("Bot ");
  await t.loseReply("POST", "/v1/agents");
  await button("Create agent").click();
  await see("Could not reach");
  await field("Max tokens").fill("700");
  await button("Create agent").click();
  const made = async () => (await client.agents.list()).data.filter(({ name }) => name === "Bot");
  await expect.poll(made, { timeout: 20_000 }).toMatchObject([{ maxTokens: 700 }]);
});

test("renaming a key does not give back a scope that was taken meanwhile", async (t) => {
  const { id: accountId, server, open, button, field } = t;
  const { keys } = server.client;
  const { id } = await keys.create({ name: "App", accountId, scopes: ["run", "write"] });
  await open(`/keys?account=${accountId}`, ADMIN_KEY);
  await button("Edit App").click();
  await field("Name").fill("Billing app");
  await keys.update(id, { scopes: ["run"] });
  await button("Save").click();
  await button("Edit Billing app").waitFor();
  expect((await keys.list({ accountId })).data.find((key) => key.id === id).scopes).toEqual(["run"]);
});

test("saving the settings keeps the webhook's secret unless its address changed", async ({
  page,
  client,
  open,
  see,
  button,
  field,
}) => {
  await client.accounts.updateOwn({ webhookUrl: "http://127.0.0.1/hook" });
  await open("/settings");
  await field("Name").fill("Legal");
  await button("Save").click();
  await see("Legal", page.getByRole("banner"));
  expect(await page.getByRole("dialog").count()).toBe(0);
  await field("Webhook for alarms").fill("http://127.0.0.1/other");
  await button("Save").click();
  await see("whsec_");
});

test("two tabs see each other's settings, and a save asks before it replaces one", async (t) => {
  const { page, client, see, button, field } = t;
  const tab = await t.newTab();
  for (const each of [t, tab]) await each.open("/settings");
  await field("Name").fill("Legal");
  await tab.field("Name").fill("Sales");
  await tab.button("Save").click();
  await tab.see("Saved the settings");
  await page.bringToFront();
  await button("Save").click();
  await see("Name is now Sales. Yours replaces it.");
  await button("Save anyway").click();
  await see("Legal", page.getByRole("banner"));
  await tab.comeBack();
  await tab.see("Legal", tab.page.getByRole("banner"));

  const { sent, release } = await t.holdReply("GET", "/v1/account");
  await t.comeBack();
  await sent;
  await field("Name").fill("Newer");
  await button("Save").click();
  await see("Newer", page.getByRole("banner"));
  release();
  // A later request gives the older read time to arrive.
  await page.evaluate(() => fetch("/healthz").then(() => {}));
  await page.getByRole("checkbox").check();
  expect(await field("Name").inputValue()).toBe("Newer");
  await t.loseReply("PATCH", "/v1/account");
  await button("Save").click();
  await see("Could not reach");
  await button("Discard").click();
  await button("Discard", page.getByRole("dialog")).click();
  await button("Save").waitFor({ state: "detached" });
  await page.getByRole("checkbox", { checked: true }).waitFor();
  expect(await client.accounts.own()).toMatchObject({ name: "Newer", keepText: true });

  const save = await t.holdRequest("PATCH", "/v1/account");
  await page.getByRole("checkbox").uncheck();
  await button("Save").click();
  await t.link("Alarms").click();
  await see("No alarms");
  await save.cut();
  await see("The save of the settings did not finish");
  await page.goBack();
  await see("The last save got no reply");
  expect(await page.getByText("did not finish").count()).toBe(0);
});

test("any view's address gets the page under a strict policy, and the API keeps its own", async ({
  server,
}) => {
  const page = await fetch(`${server.url}/prompts/anything/versions`);
  const policy = page.headers.get("content-security-policy");
  expect(await page.text()).toContain("<title>Preamble</title>");
  expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
  expect(page.headers.get("x-content-type-options")).toBe("nosniff");

  const asBrowser = { headers: { accept: "text/html", "sec-fetch-mode": "navigate" } };
  for (const path of ["/v1/nothing", "/healthz", "/openapi.json"]) {
    expect((await fetch(server.url + path, asBrowser)).headers.get("content-type")).toContain("json");
  }
});

test("the first load is under 150 KB gzipped, whichever view it is", async ({
  page,
  server,
  open,
  settled,
}) => {
  let bodies = [];
  page.on(
    "response",
    (response) =>
      response.url().includes("/v1/") ||
      bodies.push(fetch(response.url()).then((again) => again.arrayBuffer())),
  );
  await open();
  await settled();
  for (const path of ["/", "/prompts/new", "/playground", "/usage", "/runs", "/evals"]) {
    bodies = [];
    await page.goto(server.url + path);
    await settled();
    const bytes = (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0);
    expect(bytes, path).toBeGreaterThan(20_000);
    expect(bytes, path).toBeLessThan(150_000);
  }
});
