import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { entries, insert, memoryKV } from "../store/ledger/fixtures.ts";
import { memoryD1 } from "../support/d1.ts";
import { startIsolate } from "../support/isolate.ts";

const NOON = Date.parse("2027-01-04T12:00:00Z");
const MODEL = "claude-haiku-5-5";
const SMALL = { window: 20_000, maxOutput: 8000, efforts: ["low"], defaultEffort: "low" };
let here, client, prompts, labels, agents;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date"], now: NOON });
  const vars = { PREAMBLE_MODELS: JSON.stringify({ [MODEL]: SMALL, old: { retiresOn: "2026-01-01" } }) };
  here = startIsolate({ DB: memoryD1({ now: () => Date.now() }), KV: memoryKV() }, { vars });
  ({ client } = here);
  ({ prompts, labels, agents } = client);
});
afterEach(() => vi.useRealTimers());

const failure = (promise) => promise.then(() => ({ code: "no error" })).catch((error) => error);
const kinds = ({ breaks }) => breaks.map(({ kind }) => kind);
const summaries = async (query) => (await client.audit.list(query)).data.map(({ summary }) => summary);
const keyNamed = async (name) => here.clientFor((await client.keys.create({ name, scopes: ["run"] })).key);
const schema = { type: "object", properties: { fee: { type: ["number", "null"] } }, required: ["fee"] };
const FEE = { template: "Read {{text}}", output: { type: "object", schema } };
const CITED = { ...FEE, output: { ...FEE.output, cite: ["fee"] } };
const call = (body, by = client) => by.generate({ promptId: "fee", variables: { text: "USD 5" }, ...body });

describe("the check agrees with what then happens to the call", () => {
  const documents = [{ id: "a", text: "A fee of USD 5." }];
  const LONG = { ...FEE, model: MODEL, system: "a ".repeat(14_000) };
  const BRANCH = `{% if not text %}${LONG.system}{% endif %}Read.`;
  const cases = [
    ["cite, with no documents", CITED, {}, ["documents_needed"]],
    ["cite, with documents", CITED, { documents }, []],
    ["cite, with an untrusted variable", { ...CITED, untrusted: ["text"] }, {}, []],
    ["cite that drops nothing", { ...FEE, output: { ...CITED.output, groundingDrop: false } }, {}, []],
    ["cite, with a caller's own", CITED, { output: { ...FEE.output, cite: [] } }, []],
    ["cite, with a caller's own schema only", CITED, { output: FEE.output }, ["documents_needed"]],
    ["too many tokens", { ...FEE, maxTokens: 200_000 }, {}, ["settings_invalid"]],
    ["too many tokens, with a caller's own limit", { ...FEE, maxTokens: 200_000 }, { maxTokens: 2000 }, []],
    ["an effort that the model lacks", { ...FEE, model: MODEL, effort: "max" }, {}, ["settings_invalid"]],
    ["a model that does not exist", { ...FEE, model: "claude-sonet-5-6" }, {}, ["settings_invalid"]],
    ["text that cannot fit the window", LONG, {}, ["settings_invalid"]],
    ["text that fits beside a caller's own limit", LONG, { maxTokens: 100 }, []],
    ["text in a branch that is not taken", { ...LONG, syntax: "jinja", system: BRANCH }, {}, []],
    ["a renamed variable", { ...FEE, template: "{{body}}" }, {}, ["variable_unknown", "variable_missing"]],
  ];
  const fails = async (body) => (await failure(call(body))).status === 400;

  it.each(cases)("for a promotion with %s", async (_, second, body, expected) => {
    const { id } = await prompts.create({ name: "fee", ...FEE });
    await labels.set(id, "production", { version: 1 });
    await call(body);
    expect(kinds(await prompts.versions.create(id, second))).toEqual([]);
    const refusal = await failure(labels.set(id, "production", { canary: { version: 2, percent: 1 } }));
    expect(refusal.code).toBe(expected.length > 0 ? "label_move_unsafe" : "no error");
    expect(kinds(await labels.set(id, "production", { version: 2, force: true }))).toEqual(expected);
    expect(await fails(body)).toBe(expected.length > 0);
  });

  it.each(cases)("for an edit that is live at once, with %s", async (_, second, body, expected) => {
    const { id } = await prompts.create({ name: "fee", ...FEE });
    await call(body);
    expect(kinds(await prompts.update(id, { ...second, dryRun: true }))).toEqual(expected);
    expect(await fails(body)).toBe(false);
    expect(kinds(await prompts.versions.create(id, second))).toEqual(expected);
    expect(await fails(body)).toBe(expected.length > 0);
  });

  it("for rules, which /v1/messages cannot honour", async () => {
    const { id } = await prompts.create({ name: "fee", system: "Read.", output: FEE.output });
    const body = { preamble: { promptId: "fee" }, messages: [{ role: "user", content: "USD 5" }] };
    const send = async () =>
      (await here.call("POST", "/v1/messages", body, { headers: { "anthropic-version": "2023-06-01" } }))
        .status;
    expect(await send()).toBe(200);
    await here.idle();
    expect(kinds(await prompts.update(id, { maxTokens: 200_000, dryRun: true }))).toEqual([]);
    const output = { ...FEE.output, rules: [{ rule: "fee > 0", message: "Above 0." }] };
    expect(kinds(await prompts.update(id, { output }))).toEqual(["route_unsupported"]);
    expect(await send()).toBe(400);
  });

  it("for the settings of the agent that the calls come through", async () => {
    const agent = await agents.create({ name: "Bot" });
    const { id } = await prompts.create({ name: "fee", ...FEE, maxTokens: 20_000 });
    await call({ agentId: agent.id });
    expect(kinds(await agents.update("default", { model: MODEL, dryRun: true }))).toEqual([]);
    expect(await agents.update(agent.id, { model: MODEL, dryRun: true })).toMatchObject({
      version: 2,
      breaks: [{ message: expect.stringMatching(/"fee@v1".*20,000.*8,000/), calls: 1 }],
    });
    expect((await agents.get(agent.id)).version).toBe(1);
    expect(kinds(await agents.update(agent.id, { model: MODEL }))).toEqual(["settings_invalid"]);
    expect(await fails({ agentId: agent.id })).toBe(true);
    expect(kinds(await prompts.update(id, { maxTokens: 9000 }))).toEqual(["settings_invalid"]);
    expect(kinds(await prompts.update(id, { maxTokens: 8000 }))).toEqual([]);
    expect(await fails({ agentId: agent.id })).toBe(false);
  });
});

it("settings that fail every call stop a move before anyone has called", async () => {
  for (const settings of [{ maxTokens: 200_000 }, { model: "old" }]) {
    const { id } = await prompts.create({ name: JSON.stringify(settings), ...FEE, ...settings });
    expect((await failure(labels.set(id, "production", { version: 1 }))).details.breaks).toMatchObject([
      { kind: "settings_invalid", calls: 0, keys: [], lastCalledAt: null },
    ]);
  }
});

it("a model that the catalog lacks stops a move only until it has answered a call", async () => {
  const { id } = await prompts.create({ name: "fee", ...FEE });
  await labels.set(id, "production", { version: 1 });
  await call();
  await prompts.update(id, { model: "claude-next" });
  const plan = async () => kinds(await labels.set(id, "production", { version: 2, dryRun: true }));
  await failure(call({ promptId: "fee@v2" }));
  expect(await plan()).toEqual(["settings_invalid"]);
  await here.idle();
  const run = { accountId: (await client.accounts.own()).id, model: "claude-next", startedAt: NOON };
  await insert(here.env.DB, entries(1, run));
  expect(await plan()).toEqual([]);
});

it("a caller that cannot read every run learns no key and no count from a break", async () => {
  const { id } = await prompts.create({ name: "fee", ...FEE, userId: "ada" });
  const web = await keyNamed("Web");
  for (const userId of ["ada", "bo", "bo"]) await call({ promptId: id, userId }, web);
  const withScopes = async (...scopes) =>
    here.clientFor((await client.keys.create({ name: "CI", scopes })).key);
  const breaksFor = async (by) => (await by.prompts.checkDelete(id)).breaks;
  expect(await breaksFor(await withScopes("read", "write"))).toMatchObject([
    { calls: 3, keys: [{ name: "Web" }] },
  ]);
  for (const by of [client.forUser("ada"), await withScopes("write")])
    expect(await breaksFor(by)).toMatchObject([
      { kind: "prompt_deleted", calls: 1, moreCalls: true, keys: [] },
    ]);
});

it("a break says which keys it hits, with their calls and their last", async () => {
  const { id } = await prompts.create({ name: "fee", ...FEE });
  await prompts.versions.create(id, { ...FEE, template: "Read." });
  await labels.set(id, "production", { version: 1 });
  const [web, cron] = [await keyNamed("Web"), await keyNamed("Cron")];
  for (const [minute, by] of [cron, web, web, web].entries()) {
    vi.setSystemTime(NOON + minute * 60_000);
    await call({}, by);
    await here.idle();
  }
  await call({ promptId: "fee@v1" }, cron);
  const { message, details } = await failure(labels.set(id, "production", { version: 2 }));
  expect(details.breaks).toMatchObject([
    {
      calls: 4,
      moreCalls: false,
      lastCalledAt: "2027-01-04T12:03:00.000Z",
      keys: [
        { name: "Web", calls: 3, lastCalledAt: "2027-01-04T12:03:00.000Z" },
        { name: "Cron", calls: 1, lastCalledAt: "2027-01-04T12:00:00.000Z" },
      ],
    },
  ]);
  expect(message).toContain('4 calls by "Web", "Cron". Last call: 2027-01-04 12:03 UTC.');
  expect(kinds(await labels.checkDelete(id, "production"))).toEqual(["label_removed", "variable_unknown"]);
});

it("a rename reports those who call by name, pinned or not, and goes through", async () => {
  const { id } = await prompts.create({ name: "fee", ...FEE });
  await call({ promptId: id });
  await call({ promptId: `${id}@v1` });
  expect(kinds(await prompts.update(id, { name: "cost", dryRun: true }))).toEqual([]);
  await call();
  await call({ promptId: "fee@v1" });
  expect((await prompts.update(id, { name: "cost" })).breaks).toMatchObject([
    { kind: "prompt_renamed", name: "fee", calls: 2 },
  ]);
  expect((await failure(call())).code).toBe("not_found");
  expect(kinds(await prompts.update(id, { name: "fee" }))).toEqual([]);
  expect((await prompts.checkDelete(id)).breaks).toMatchObject([{ kind: "prompt_deleted", calls: 4 }]);
});

it("a dry run finds a name that is taken, and writes nothing", async () => {
  await prompts.create({ name: "taken", ...FEE });
  const { warnings: _, ...prompt } = await prompts.create({ name: "fee", ...FEE });
  const rename = prompts.update(prompt.id, { name: "taken", dryRun: true });
  expect((await failure(rename)).code).toBe("prompt_name_conflict");
  const planned = await prompts.update(prompt.id, { template: "{{a}}", dryRun: true });
  expect(planned).toMatchObject({ version: 2, variables: ["a"] });
  expect(await prompts.get(prompt.id)).toEqual(prompt);
});

it("deleting an agent names its prompts and their callers first, and audits each", async () => {
  const agent = await agents.create({ name: "Bot" });
  const { id } = await prompts.create({ name: "fee", ...FEE, agentId: agent.id });
  await prompts.create({ name: "other", ...FEE });
  await call();
  await client.generate({ agentId: agent.id, prompt: "Hi" });
  const check = await agents.checkDelete(agent.id);
  expect([check.prompts, kinds(check)]).toEqual([[{ id, name: "fee" }], ["agent_removed", "prompt_deleted"]]);
  const ada = client.forUser("ada");
  expect((await failure(ada.agents.checkDelete(agent.id))).code).toBe("forbidden");
  expect((await failure(ada.prompts.checkDelete(id))).code).toBe("forbidden");
  await agents.delete(agent.id);
  expect(await summaries({ action: "prompt.delete" })).toEqual(["fee (with its agent)"]);
});

it("the audit log says what an edit changed, and has no entry for one that changed nothing", async () => {
  const { id } = await agents.create({ name: "Bot" });
  for (const edit of [
    { instructions: "Secret" },
    { instructions: "Secret" },
    { name: "Aide", maxTokens: 900 },
  ])
    await agents.update(id, edit);
  await agents.disable(id);
  expect(await summaries({ action: "agent.update" })).toEqual([
    "Aide@v3: status active -> disabled",
    "Aide@v3: renamed from Bot, changed maxTokens",
    "Bot@v2: changed instructions",
  ]);
  const prompt = await prompts.create({ name: "fee", ...FEE });
  for (const edit of [{ name: "cost", tags: ["a"] }, { tags: ["a"] }, { system: "Secret" }])
    await prompts.update(prompt.id, edit);
  expect((await summaries({ action: "prompt.update" })).map((line) => line.replace(/\+\w+/, ""))).toEqual([
    "cost@v2 (live at once): changed system",
    "cost@v1: renamed from fee, changed tags",
  ]);
});

it.each([
  ["agents", { name: "Bot" }, { instructions: "Other" }],
  ["prompts", { name: "fee", ...FEE }, { template: "Other" }],
])("creating %s again with the same Idempotency-Key makes no second", async (kind, body, other) => {
  const create = (fields, by = client) => by[kind].create({ ...body, ...fields }, { idempotencyKey: "k" });
  const [{ id }, ...repeats] = await Promise.all([create(), create(), create()]);
  expect(repeats.map((repeat) => repeat.id)).toEqual([id, id]);
  expect(await failure(create(other))).toMatchObject({ code: "message_id_conflict", details: { id } });
  expect((await client[kind].list()).data.filter(({ name }) => name === body.name)).toHaveLength(1);
  expect((await create({}, (await here.newAccount()).client)).id).not.toBe(id);
  await client[kind].delete(id);
  expect((await failure(create())).code).toBe("message_id_conflict");
});

it.each([
  [{ canary: { version: 1, percent: 100 } }, "/canary/percent: Use a number that is below 100."],
  [{ canary: { percent: 5 } }, "/canary/version: This is missing. Expected a number."],
  [{ version: 1.5 }, "/version: Expected a whole number."],
  [{ ignoreVariables: [""] }, "/ignoreVariables/0: This cannot be empty."],
  [{ ignoreVariables: ["x".repeat(101)] }, "/ignoreVariables/0: Use at most 100 characters."],
])("%j is refused in plain words", async (body, message) => {
  const { id } = await prompts.create({ name: "fee", ...FEE });
  expect((await failure(labels.set(id, "production", body))).message).toBe(message);
});
