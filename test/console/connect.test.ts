import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect } from "vitest";
import { ROOT } from "../../scripts/root.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

test("a new deployment starts at Connect, whose snippets run as they are and appear by themselves", async (t) => {
  const { page, server, open, see, card, button, link } = t;
  await open("/", ADMIN_KEY);
  await see("Waiting for the first call");
  await button("Create a key").click();
  await button("Create key").click();
  await see("Copy it now");
  await link("Runs").click();
  await page.goBack();
  const variables = await card("The variables").textContent();
  expect(variables).toMatch(new RegExp(`^export ANTHROPIC_BASE_URL='${server.url}'\\n.*='pre_\\w{40}'$`));

  const python = process.env.PREAMBLE_PYTHON;
  const runners = {
    TypeScript: `"${process.execPath}" --input-type=module -e "$0"`,
    curl: 'eval "$0"',
    ...(python && { Python: `"${python}" -c "$0"` }),
  };
  for (const [index, [language, runner]] of Object.entries(runners).entries()) {
    await link(language).click();
    await page.locator(".tabs [aria-current]", { hasText: language }).waitFor();
    server.simulator.script(`Hello from ${language}.`);
    const script = ["-c", `${variables}\n${runner}`, await card("The code").textContent()];
    const { stdout } = await promisify(execFile)("sh", script, {
      cwd: ROOT,
      env: { PATH: process.env.PATH },
    });
    expect(stdout).toContain(`Hello from ${language}.`);
    await link("Messages API").nth(index).waitFor();
  }
  await see("Connected: “My app” got an answer.");
  await link("Keys").click();
  await t.loseReply("DELETE", "/v1/keys/*");
  await button("Revoke My app").click();
  await button("Revoke").click();
  await see("Revoked");
  await page.goBack();
  await see("YOUR_KEY", card("The variables"));
  await page.goto(server.url);
  await see("No prompts yet");
});

test("a key whose reply was lost is not made twice, even after a reload and an edit", async (t) => {
  const { page, id: accountId, server, open, see, button, field } = t;
  await open(`/keys?account=${accountId}`, ADMIN_KEY);
  await t.loseReply("POST", "/v1/keys");
  await button("New key").click();
  await field("Name").fill("Billing");
  await button("Create key").click();
  await see("Could not reach");
  await page.reload();
  await field("Monthly limit, USD").fill("5");
  await button("Create key").click();
  const { key } = await server.clientFor(await page.locator(".secret code").textContent()).accounts.own();
  expect((await server.client.keys.list({ accountId })).data).toMatchObject([
    { id: key.id, name: "Billing", monthlyLimitUsd: 5 },
    { name: "Test" },
  ]);
});

test("an account whose reply is cut off by a reload is made once, under the name that was sent", async (t) => {
  const { page, server, open, see, button, field } = t;
  await open("/keys", ADMIN_KEY);
  await t.loseReply("POST", "/v1/accounts");
  const { sent } = await t.holdReply("POST", "/v1/accounts");
  await button("New account").click();
  await field("Name").fill("Legal team");
  await button("Create account").click();
  await sent;
  await page.reload();
  await see("No answer came, so this may have taken effect.");
  await button("Create account").click();
  await see("Could not reach");
  expect(await field("Name").isEditable()).toBe(false);
  await button("Create account").click();
  await see("This account has no keys");
  const { data } = await server.client.accounts.list();
  expect(data.filter(({ name }) => name === "Legal team")).toEqual([data[0]]);
  expect(page.url()).toContain(data[0].id);
});

test("a revocation that ends after Back is reported if it fails, and shown if it does not", async (t) => {
  const { page, id: accountId, open, see, button, link } = t;
  async function revokeAndLeave() {
    const request = await t.holdRequest("DELETE", "/v1/keys/*");
    await button("Revoke Test").click();
    await button("Revoke").click();
    await page.goBack();
    await see("No alarms");
    return request.held;
  }
  await open("/alarms", ADMIN_KEY);
  await link("Keys").click();
  await t.field("Account").selectOption(accountId);
  await (await revokeAndLeave()).abort();
  await see("Revoke Test?");
  await page.goForward();
  const slow = await revokeAndLeave();
  await page.goForward();
  await button("Revoke Test").waitFor();
  await slow.continue();
  await see("Revoked");
  expect(await button("Dismiss").count()).toBe(0);
});

test("an edit of a key keeps another tab's change, and can be taken back after a lost reply", async (t) => {
  const { page, id: accountId, keyId, server, open, see, button, field } = t;
  await open(`/keys?account=${accountId}`, ADMIN_KEY);
  await button("Edit Test").click();
  await server.client.keys.update(keyId, { scopes: ["run", "read"], requestsPerMinute: 9 });
  await page.getByRole("checkbox", { name: /^messages/ }).check();
  await field("Monthly limit, USD").fill("50");
  await t.loseReply("PATCH", "/v1/keys/*");
  await button("Save").click();
  await see("Could not reach");
  await field("Monthly limit, USD").fill("");
  await button("Save").click();
  await see("messages", page.getByRole("table"));
  expect((await server.client.keys.list({ accountId })).data).toMatchObject([
    { scopes: ["run", "read", "messages"], requestsPerMinute: 9, monthlyLimitUsd: null },
  ]);
});

test("a key whose reply is slow shows its secret on whichever view is open by then", async (t) => {
  const { page, server, open, see, button, field, link } = t;
  await open("/settings", ADMIN_KEY);
  for (const [view, start] of [
    ["Keys", "New key"],
    ["Connect", "Create a key"],
  ]) {
    await link(view).click();
    const { sent, release } = await t.holdReply("POST", "/v1/keys");
    await button(start).click();
    await field("Name").fill(`From ${view}`);
    await button("Create key").click();
    await sent;
    expect(await field("Name").isEditable()).toBe(false);
    await page.goBack();
    await see("Deployment");
    release();
    const { key } = await server.clientFor(await page.locator(".secret code").textContent()).accounts.own();
    expect((await server.client.keys.list()).data[0]).toMatchObject({ id: key.id, name: `From ${view}` });
    await button("Done").click();
  }
});

test(
  "the activity says in words what changed, from what, by whom and in which account",
  async (t) => {
    const { page, client, server, keyId, open, see } = t;
    await client.accounts.updateOwn({ name: "Legal" });
    await client.accounts.updateOwn({ keepText: true });
    await server.client.keys.update(keyId, { monthlyLimitUsd: 20 });
    await client.agents.update("default", { fallbackModels: ["claude-haiku-4-5"], maxTokens: 900 });
    await open("/activity");
    await see("Default@v2: changed fallback models, max tokens");
    await see("Account changed Legal: keeping text off -> on");
    await see("Legal: renamed from Test");
    await see("By Admin key");
    expect(await page.getByRole("table").textContent()).not.toMatch(/ten_|key_/);
    await open("/activity?action=key", ADMIN_KEY);
    await see("in the account Legal", page.getByRole("row", { name: "monthly limit none -> $20" }));
  },
  { viewport: { width: 360, height: 740 } },
);
