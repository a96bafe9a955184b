import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import pMap from "p-map";
import { expect, onTestFinished, test, vi } from "vitest";
import { startServer } from "../support/server.ts";
import { preamble } from "./preamble.ts";

async function startWebhook() {
  const events = [];
  const server = createServer(async (request, response) => {
    events.push(await json(request));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { events, url: `http://127.0.0.1:${server.address().port}/` };
}

test("a worse version goes out under a guard, is rolled back, and fails the cases that its bad runs became", {
  timeout: 240_000,
}, async () => {
  const server = await startServer();
  const cwd = mkdtempSync(join(tmpdir(), "preamble-feedback-"));
  onTestFinished(() => server.close().finally(() => rmSync(cwd, { recursive: true })));
  const webhook = await startWebhook();
  const { client, key } = await server.newAccount();
  const env = { PREAMBLE_URL: server.url, PREAMBLE_API_KEY: key };
  const run = (line) => preamble(line.split(" "), { cwd, env });

  // The model reads the ticket under v1, and guesses under v2.
  server.simulator.respondWith(({ messages }) => {
    const sent = JSON.stringify(messages);
    return { json: { team: sent.includes("Guess") ? "sales" : /about (\w+)/.exec(sent)[1] } };
  });
  const schema = { type: "object", properties: { team: { type: "string" } }, required: ["team"] };
  const output = { type: "object", schema };
  await client.accounts.updateOwn({ keepText: true, webhookUrl: webhook.url });
  const { id } = await client.prompts.create({
    name: "triage",
    template: "Route this for {{plan}}.",
    output,
  });
  await client.prompts.update(id, { template: "Guess a team for {{plan}}." });
  await run("promote triage@v1");
  expect((await run("promote triage@v2 --canary 50 --guard")).stdout).toContain("v1 with v2 at 50%, guarded");

  const TEAMS = ["billing", "legal", "support", "sales"];
  async function serve(_, n) {
    const team = TEAMS[n % TEAMS.length];
    const call = {
      promptId: "triage",
      variables: { plan: "pro" },
      documents: [{ text: `Ticket ${n} about ${team}.` }],
    };
    const result = await client.generate({ ...call, userId: `user-${n}` });
    await client.runs.score(result.id, { name: "right", value: result.object.team === team, comment: team });
  }
  await pMap(Array(100).fill(), serve, { concurrency: 4 });
  const verdict = await run("verdict triage");
  expect(verdict.stdout).toMatch(/score right +100\.0% .* worse\ntriage@production, v2 against v1: worse/);
  expect(verdict.status).toBe(1);

  const isTold = () => webhook.events.some(({ type }) => type === "alarm.raised");
  await vi.waitUntil(() => server.worker.scheduled().then(isTold), { timeout: 60_000, interval: 500 });
  expect(webhook.events[0].data).toMatchObject({ kind: "canary_rolled_back", promptVersion: 2, baseline: 1 });
  expect(await client.labels.get(id, "production")).toMatchObject({ version: 1, canary: null });
  expect((await run("audit triage --limit 1")).stdout).toMatch(
    /Canary guard +label\.rollback .*worse on score right/,
  );

  const added = await run("cases add --prompt triage@v2 --score right --limit 5 --to golden/triage.json");
  expect(added).toMatchObject({ status: 0, stdout: "Added 5 new cases to golden/triage.json.\n" });
  const path = join(cwd, "golden/triage.json");
  const { cases } = JSON.parse(readFileSync(path, "utf8"));
  const again = await run(`cases add ${cases[0].id} turn_0000000000000000 --to golden/triage.json --json`);
  expect([again.status, JSON.parse(again.stdout)]).toMatchObject([
    2,
    { added: [], skipped: [{ id: "turn_0000000000000000" }] },
  ]);

  // A person confirms four, by the comments. The fifth still expects the bad answer, and must count for neither.
  for (const each of cases.slice(0, 4)) {
    expect(each.expected).toEqual({ team: "sales" });
    Object.assign(each, { expected: { team: each.notes.split(" ").at(-1) }, unconfirmed: undefined });
  }
  writeFileSync(path, JSON.stringify(cases));
  const [worse, old] = [
    await run("eval triage@v2 --url --min-field-accuracy 0.1"),
    await run("eval triage@v1 --url --min-field-accuracy 1"),
  ];
  expect([worse.status, old.status]).toEqual([1, 0]);
  expect(old.stderr).toContain("Unconfirmed cases that are left out: 1.");
});
