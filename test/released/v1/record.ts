// Writes this folder's recorded files. Run it from the root of a checkout of the release: see README.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const HERE = import.meta.dirname;
const { startServer } = await import(join(process.cwd(), "test/support/server.ts"));
const { preamble } = await import(join(process.cwd(), "test/cli/preamble.ts"));
const { ADMIN_KEY } = await import(join(process.cwd(), "test/support/api.ts"));

const server = await startServer();
const { client: admin, simulator } = server;
const { DB, KV } = server.env;
const save = (name, value) =>
  writeFileSync(join(HERE, name), typeof value === "string" ? value : `${JSON.stringify(value, null, 2)}\n`);
const all = async (sql) => (await DB.prepare(sql).all()).results;
const written = () => sleep(1000);
const sweep = () => server.worker.scheduled({ cron: "* * * * *" });
const say = async (client, request) => (await client.chat(request)).result;
async function command(args, env = {}) {
  const { status, stdout, stderr } = await preamble(args, { cwd: HERE, env });
  if (status !== 0) throw new Error(`${args}: ${stdout}${stderr}`);
  return stdout;
}

// The catalog, in an account of its own.
const account = await admin.accounts.create({ name: "Acme" });
const owner = await admin.keys.create({ name: "Owner", accountId: account.id, scopes: ["run", "read", "write"] });
const limited = await admin.keys.create({ name: "Limited", accountId: account.id, monthlyLimitUsd: 0.015 });
const revoked = await admin.keys.create({ name: "Revoked", accountId: account.id });
await admin.keys.revoke(revoked.id);
const client = server.clientFor(owner.key);
const ada = client.forUser("ada");

await command(["check", "--update"]);
await command(["push"], { PREAMBLE_URL: server.url, PREAMBLE_API_KEY: owner.key });
const { promptId: summaryId } = await client.prompts.resolve("summary");
await client.prompts.versions.create(summaryId, { template: "Sum up {{ topic }} in a line." });
await client.labels.set(summaryId, "production", { version: 1 });
await client.labels.set(summaryId, "production", { version: 2, canary: { version: 3, percent: 50 } });
await client.prompts.delete((await client.prompts.create({ name: "retired", template: "Gone." })).id);
await ada.prompts.create({ name: "notes", template: "Tidy {{ text }}.", metadata: { team: "docs" } });
const rules = Array.from({ length: 60 }, (_, n) => `Rule ${n + 1}: answer from the handbook, and be brief.`);
await client.prompts.create({ name: "handbook", system: rules.join("\n"), template: "{{ ask }}" });
const agent = await client.agents.create({ name: "Support", instructions: "You help customers." });
const weather = { type: "object", properties: { city: { type: "string" }, 7: { type: "boolean" } } };
await client.agents.update(agent.id, { tools: [{ name: "weather", inputSchema: weather }] });

// Runs. Twenty that each need a repair raise the alarm.
const revenue = { promptId: "revenue", variables: { company: "Acme" } };
for (let n = 0; n < 20; n++) {
  simulator.script({ json: { company: "Acme" } }, { json: { company: "Acme", 2026: 12, 2025: 9 } });
  await client.generate(revenue);
}
const handbook = { promptId: "handbook", variables: { ask: "May I work from home?" } };
for (let n = 0; n < 3; n++) await client.generate(handbook).then(written);
await ada.generate({ promptId: "summary", variables: { topic: "search" }, metadata: { ticket: 7 } });
simulator.script({ error: { status: 400 } });
await client.generate({ prompt: "This one fails." }).catch(() => {});
const spend = () => {
  simulator.script({ text: "A long answer.", outputTokens: 1000 });
  return server.clientFor(limited.key).generate({ prompt: "Write at length." });
};
await spend();

// Sessions whose turns are moved to KV. The sweep waits three minutes for a write to spread, so they are aged.
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const picture = [
  { type: "text", text: "And this picture?" },
  { type: "file", mediaType: "image/png", url: `data:image/png;base64,${PIXEL}` },
];
const documents = [{ id: "memo", text: "The café opens at 8 — daily." }];
const { sessionId: swept } = await say(client, { promptId: "summary@v1", variables: { topic: "the memo" }, documents });
await say(client, { sessionId: swept, message: { id: "picture", role: "user", parts: picture } });
const { sessionId: partlySwept } = await say(ada, { message: "Hello from Ada." });
await written();
await DB.prepare("UPDATE bodies SET written_at = written_at - 200000").run();
await sweep();

// Sessions whose turns are still in D1.
await say(ada, { sessionId: partlySwept, message: "One more thing." });
const retry = { message: "Hello.", idempotencyKey: "first-hello" };
const { sessionId: unswept } = await say(client, retry);
simulator.script({ thinkingTokens: 40, toolCalls: [{ name: "weather", input: { city: "Oslo", 7: true } }] });
const loop = await say(client, { agentId: agent.id, message: "Will it rain in Oslo?" });

await client.accounts.updateOwn({ keepText: true });
const kept = await client.generate({ prompt: "Keep these words." });
await written();

// D1 refuses one row, so it is parked in KV. It takes the limited key past its limit.
await DB.prepare("CREATE TRIGGER outage BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'down'); END").run();
const parked = await spend();
await written();
await DB.prepare("DROP TRIGGER outage").run();

// The state. Triggers come after the rows, so that loading them fires none.
const savedAt = new Date().toISOString();
const literal = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : String(value ?? "NULL"));
const schema = await all(`SELECT type, name, sql FROM sqlite_master
  WHERE sql IS NOT NULL AND name NOT GLOB '_cf_*' AND name NOT GLOB 'sqlite_*' AND name != 'd1_migrations'`);
const dump = [];
for (const { name, sql } of schema.filter(({ type }) => type === "table")) {
  dump.push(`\n${sql};`);
  for (const row of await all(`SELECT * FROM ${name}`))
    dump.push(`INSERT INTO ${name} VALUES (${Object.values(row).map(literal).join(", ")});`);
}
dump.push("", ...schema.filter(({ type }) => type !== "table").map(({ sql }) => `${sql};`));
save("d1.sql", `${dump.join("\n").trim()}\n`);
const { keys } = await KV.list();
save("kv.json", await Promise.all(keys.map(async (key) => ({ ...key, value: await KV.get(key.name) }))));
save("export.jsonl", (await Array.fromAsync(client.transfer.export())).join(""));

// What the release answers from that state.
async function ask(path, { key = owner.key, user, body } = {}) {
  const headers = user && { "x-ba-user-id": user };
  const { status, body: answer } = await server.call(body ? "POST" : "GET", path, body, { key, headers });
  if (status !== 200) throw new Error(`${path}: ${JSON.stringify(answer)}`);
  const { nextCursor, latestCursor, ...lasting } = answer;
  return { path, key, user, answer: lasting };
}
const askAll = (paths, options) => Promise.all(paths.map((path) => ask(path, options)));
const lock = JSON.parse(readFileSync(join(HERE, "prompts/preamble.lock.json"), "utf8"));
const refs = [...Object.entries(lock.prompts).map(([name, { fingerprint }]) => `${name}+${fingerprint}`), "summary", "summary@v3", "summary@production"];
const sessions = {
  swept: { sessionId: swept, message: "Go on." },
  partlySwept: { sessionId: partlySwept, message: "Go on.", userId: "ada" },
  unswept: { sessionId: unswept, message: "Go on." },
  toolLoop: { sessionId: loop.sessionId, agentId: agent.id, toolResults: [{ toolCallId: loop.toolCalls[0].id, output: { rain: true } }] },
};
const sessionPaths = Object.values(sessions).map(({ agentId = "default", sessionId }) => `/v1/agents/${agentId}/sessions/${sessionId}`);
const keyList = () => ask(`/v1/keys?accountId=${account.id}`, { key: ADMIN_KEY });
const reads = {
  catalog: await askAll([
    "/v1/prompts", "/v1/agents", `/v1/agents/${agent.id}/versions/1`, `/v1/prompts/${summaryId}/labels`,
    ...refs.map((ref) => `/v1/prompts/resolve?ref=${encodeURIComponent(ref)}`),
  ]),
  ledger: [
    await keyList(),
    ...(await askAll([
      "/v1/runs?limit=100", `/v1/runs/${kept.id}`, "/v1/alarms", "/v1/audit",
      ...["day", "user", "session", "promptVersion"].map((group) => `/v1/usage?groupBy=${group}`),
    ])),
  ],
  sessions: await askAll(sessionPaths.flatMap((path) => [path, `${path}/messages`])),
  confined: await askAll(["/v1/prompts", "/v1/runs", "/v1/usage", "/v1/agents/default/sessions"], { user: "ada" }),
};
const canary = {};
for (const userId of ["ada", "bo", "cy", "di", "ed", "flo"])
  canary[userId] = (await client.preview({ promptId: "summary", variables: { topic: "search" }, userId })).promptRef;

await sweep();
reads.afterSweep = [await keyList(), ...(await askAll([`/v1/runs/${parked.id}`, "/v1/usage"]))];

// What it sends next. The provider's cache is emptied, as that of a new simulator is.
simulator.reset();
const { cache } = await client.generate(handbook);
await client.generate(revenue);
const { tools, output_config } = simulator.requests.at(-1);
const turns = {};
for (const [name, request] of Object.entries(sessions)) {
  await say(client, request);
  const { system, tools, messages } = simulator.requests.at(-1);
  turns[name] = { request, sent: { system, tools, messages } };
}

await command(["eval", "--prompt", "summary@v1", "--fresh", "--out", "report.json"]);
save("expected.json", {
  savedAt,
  keys: { owner: owner.key, limited: limited.key, revoked: revoked.key },
  parkedRunId: parked.id,
  canary,
  handbook: { request: handbook, outcome: cache.outcome, cause: cache.cause },
  revenue: { request: revenue, tools, format: output_config.format },
  retry: { ...retry, sessionId: unswept },
  turns,
  reads,
});
await server.close();
