import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import axe from "axe-core";
import { expect } from "vitest";
import { ROOT } from "../../scripts/root.ts";
import { DAY, entries, insert, miss, usage } from "../store/ledger/fixtures.ts";
import { ADMIN_KEY } from "../support/api.ts";
import { createBatch } from "./calls.ts";
import { EXAMPLE, HOSTING, POLICY, storeExample } from "./fixtures.ts";
import { consoleTests } from "./harness.ts";

const test = consoleTests();

let written;

/** The command's own report on the example's v2, with v1 as its baseline. */
function report(server) {
  written ??= (async () => {
    const folder = mkdtempSync(join(tmpdir(), "preamble-console-"));
    const [first, second] = [join(folder, "v1.json"), join(folder, "v2.json")];
    const { client, key } = await server.newAccount();
    await storeExample(client);
    const env = { ...process.env, INIT_CWD: EXAMPLE, PREAMBLE_API_KEY: key };
    const evaluate = (...args) =>
      promisify(execFile)(
        process.execPath,
        [join(ROOT, "src/cli/main.ts"), "eval", "--url", server.url, ...args],
        { cwd: folder, env },
      );
    const golden = ["--dataset", join(EXAMPLE, "golden", "extract_contract.json")];
    try {
      await evaluate(...golden, "--prompt", "extract_contract@v1", "--out", first);
      await evaluate(...golden, "--prompt", "extract_contract@v2", "--baseline", first, "--out", second);
      return readFileSync(second, "utf8");
    } finally {
      rmSync(folder, { recursive: true });
    }
  })();
  return written;
}

test("usage adds up the ledger, marks releases, and leads from a cause to its runs", async (t) => {
  const { page, id: accountId, client, server, open, link, card, see } = t;
  const { id: promptId } = await client.prompts.create({ name: "summary", template: "Go." });
  await client.labels.set(promptId, "production", { version: 1 });
  const shared = { accountId, promptId, startedAt: Date.now() - 2 * DAY, uncachedCostNano: 1e9 };
  await insert(server.env.DB, [
    ...entries(3, { ...shared, usage: usage({ cacheReadTokens: 100 }), costNano: 0.1e9 }),
    ...entries(1, {
      ...shared,
      usage: usage({ cacheWrite5mTokens: 100 }),
      costNano: 1.25e9,
      cache: miss("expired", { lostUsd: 1.15 }),
    }),
  ]);
  await open("/usage");
  await see("Dashed lines mark 1 release");
  expect(await page.locator(".figure").allTextContents()).toEqual(["$1.55", "$2.45", "75%", "1.00"]);
  await see("$1.15", card("Lost to cache misses"));

  const chart = card("Cost").locator(".u-over");
  const { width } = await chart.boundingBox();
  await chart.hover({ position: { x: (width * 27.6) / 30.2, y: 20 } });
  await see("· $1.55", card("Cost"));

  await link("Expired").click();
  await page.getByRole("link", { name: "summary@v1" }).click();
  await see("-$0.2500 saved");
});

test("a version is a release when no production label holds it back", async (t) => {
  const { client, page, open, see } = t;
  const { id } = await client.prompts.create({ name: "reply", template: "One." });
  await client.prompts.update(id, { template: "Two." });
  await client.prompts.update(id, { metadata: { team: "support" } });
  await client.prompts.versions.create(id, { template: "Nine.", version: 9 });
  await client.prompts.versions.create(id, { template: "Five.", version: 5 });
  await client.labels.set(id, "production", { version: 2 });
  await client.prompts.update(id, { template: "Ten." });
  await client.runs.get((await client.generate({ promptId: id })).id);
  await open("/usage");
  await page.getByText("Dashed lines mark 3 releases").click();
  await see("not set -> v2");
  const marked = await page.locator("details a").allTextContents();
  expect(marked.map((summary) => summary.replace(/\+\w{8}/, ""))).toEqual([
    "reply@v2 (live at once): changed template",
    "reply@v9 (live at once): changed template",
    "reply@production: not set -> v2",
  ]);
});

test("a report is browsed by field, layer and changed case, and another file is refused", async (t) => {
  const { page, server, open, link, card, drop, see } = t;
  const text = await report(server);
  const { cases, comparison } = JSON.parse(text);
  await open("/evals?tab=gone");
  await page.route("**/read-report*", (route) => route.abort(), { times: 1 });
  await drop("report.json", text);
  await see("Part of the console did not load");
  await page.reload();
  const { sent, release } = await t.holdReply("GET", "/read-report*");
  await drop("first.json", "{}");
  await sent;
  await drop("golden.json", "[]");
  release();
  await see("golden.json is not an eval report");
  await drop("report.json", `\ufeff${text}`);
  await see("SIMULATED:");

  await link("parties").click();
  const missed = cases.filter(({ fields }) => fields.some(({ path, right }) => path === "parties" && !right));
  await see(`${missed.length} cases`, page.locator(".toolbar"));
  const summaries = page.locator("summary", { hasText: "of 10 right" });
  for (const index of [0, 1, 0]) await summaries.nth(index).click();
  await link("Layers").click();
  await see("Where values were lost");
  await page.goBack();
  await summaries.first().waitFor();
  const stillOpen = await page.locator("details[open] > summary").allTextContents();
  expect(stillOpen).toEqual([await summaries.nth(1).textContent()]);
  await page.goForward();
  await see("Grounding dropped a right value");
  await link("Changes").click();
  await see(`${comparison.fixed.length} values`, card("Fixed"));
  await see(comparison.fixed[0].id, card("Fixed"));
  const rows = await page
    .locator("tr:has([data-title=Why])")
    .evaluateAll((found) => found.map((row) => [...row.cells].slice(3).map((cell) => cell.textContent)));
  expect(rows.length).toBeGreaterThan(50);
  expect(rows.filter(([baseline, candidate, why]) => baseline === candidate || !why)).toEqual([]);
  await see("In the baseline, grounding dropped a right value (no citation)", card("Fixed"));

  await t.button("Show more", card("Fixed")).click();
  const last = card("Fixed").getByRole("row").nth(comparison.fixed.length);
  await last.scrollIntoViewIfNeeded();
  const before = await last.boundingBox();
  await link("Alarms").click();
  await see("No alarms");
  await page.goBack();
  await expect.poll(() => last.boundingBox(), { timeout: 20_000 }).toEqual(before);

  await link("Alarms").click();
  await see("No alarms");
  await page.reload();
  await see("No alarms");
  await page.goBack();
  await drop("other.json", text);
  await see("SIMULATED:");
  expect(await page.evaluate(() => scrollY)).toBe(0);
});

test("a tag in the address can be cleared in a report that has no tags", async (t) => {
  const tagged = JSON.parse(await report(t.server));
  const cases = tagged.cases.map((each) => ({ ...each, tags: [] }));
  await t.open("/evals?tab=cases&tag=lease");
  await t.drop("report.json", JSON.stringify({ ...tagged, tags: [], cases }));
  await t.see("No case matches");
  await t.field("Tag").selectOption("");
  await t.see(`${cases.length} cases`, t.page.locator(".toolbar"));
});

test("the keyboard alone reaches a view, passes through the editor and leaves a dialog", async ({
  page,
  client,
  open,
  link,
  field,
  button,
}) => {
  const focused = (locator) => locator.evaluate((element) => element === document.activeElement);
  await client.prompts.create({ name: "greet", template: "Hello." });
  await open("/prompts");
  await link("greet").waitFor();
  for (const key of ["Tab", "Enter", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await field("System").focus();
  await page.keyboard.press("Tab");
  expect(await focused(button("Add a turn"))).toBe(true);

  await button("Delete greet").press("Enter");
  expect(await focused(button("Cancel"))).toBe(true);
  await page.keyboard.press("Escape");
  expect(await focused(button("Delete greet"))).toBe(true);
});

const LOOKS = {
  "the light theme": { colorScheme: "light" },
  "the dark theme, at phone width": { colorScheme: "dark", viewport: { width: 360, height: 740 } },
};

for (const [look, settings] of Object.entries(LOOKS)) {
  test(
    `axe finds nothing serious, and nothing overflows, in any view in ${look}`,
    async (t) => {
      const { page, server, open, button, field, drop, see, settled } = t;
      const { client } = server;
      const example =
        (await client.prompts.list({ name: "extract_contract" })).data[0] ?? (await storeExample(client));
      await client.labels.set(example.id, "production", { version: 1 });
      await client.labels.set(example.id, "production", { canary: { version: 2, percent: 10 } });
      const flawed = await client.prompts.create({ name: look, system: `{{today}}\n${POLICY}` });
      await client.accounts.updateOwn({ keepText: true });
      const batch = await createBatch(server, ADMIN_KEY, ["first", "second"]);
      const chat = await client.chat({ message: "Hello", documents: [{ text: HOSTING }] });
      const run = await chat.result;

      const found = [];
      async function check(name) {
        await settled();
        const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
        for (const { id, impact, nodes } of violations) {
          if (impact === "serious" || impact === "critical") found.push(`${name}: ${id} at ${nodes[0].html}`);
        }
        if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
          found.push(`${name}: overflows`);
      }
      async function visit(path, sign) {
        await page.evaluate((to) => {
          history.pushState(null, "", to);
          dispatchEvent(new PopStateEvent("popstate"));
        }, path);
        await see(sign, page.getByRole("main"));
        await check(path);
      }

      await page.addInitScript(axe.source);
      await page.goto(server.url);
      await check("sign-in");
      await open("/prompts", ADMIN_KEY);
      await see("extract_contract");
      await visit("/prompts", "extract_contract");
      await visit("/prompts/new", "Findings appear");
      await visit(`/prompts/${flawed.id}`, "Go to line");
      await visit(`/prompts/${example.id}/versions`, "You record");
      await visit(`/prompts/${example.id}/releases`, "Label moved");
      await button("Promote").click();
      await see("→ v2");
      await check("promote");
      await visit(`/playground?prompt=${example.id}`, "Not ready to send");
      await drop("hosting.txt", HOSTING);
      await button("Remove hosting.txt").waitFor();
      await button("Run").click();
      await see("Run details");
      await check("answer");
      await visit("/evidence?field=end_date", "MANAGED HOSTING");
      await visit("/usage", "Breakdown");
      await visit("/runs", "Chat turn");
      await button("More filters").click();
      await field("Min score").waitFor();
      await check("filters");
      await visit(`/runs/${run.id}`, "Input, as rendered");
      await visit("/connect", "npm install");
      await visit("/batches", batch.id);
      await visit(`/batches/${batch.id}`, "second");
      await visit("/users?userId=ann", "No runs under");
      await visit("/alarms", "No alarms");
      await visit("/sessions", chat.sessionId);
      await visit(`/sessions/default/${chat.sessionId}`, "Run details");
      await visit("/agents", "No instructions");
      await visit("/agents/default", "Tools as JSON");
      await visit("/keys", "has no keys");
      await button("New key").click();
      await field("Name").waitFor();
      await check("new key");
      await visit("/activity", "Prompt created");
      await visit("/settings", "Deployment");
      await visit("/runs/turn_0000000000000000", "not_found");
      await visit("/nowhere", "There is no page");
      await visit("/evals", "Drop a report");
      await drop("report.json", await report(server));
      await visit("/evals?tab=fields", "the weakest first");
      await visit("/evals?tab=layers", "Where values were lost");
      await visit("/evals?tab=cases", "of 10 right");
      await visit("/evals?tab=changes", "the largest drop first");
      expect(found).toEqual([]);
    },
    settings,
  );
}
