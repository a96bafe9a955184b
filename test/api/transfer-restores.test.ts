import { describe, expect, test } from "vitest";
import { dice, SCALE, SEED } from "../fuzz/dice.ts";
import { pngPart } from "../fuzz/samples.ts";
import { invocation } from "../support/faults.ts";
import { chatOf, deployment, user } from "./chat/rig.ts";

const trigger = "regenerate-message";
const tools = [{ name: "look", inputSchema: { type: "object" } }];
const exported = async ({ client }) => (await Array.fromAsync(client.transfer.export())).join("");
const recordsOf = (file) =>
  file
    .trim()
    .split("\n")
    .slice(1, -1)
    .map((line) => JSON.parse(line));

/** Exports with `meanwhile` run after each query of the export. `rows` shortens its reads, so a small account takes many. */
function exportedWhile(app, meanwhile, rows) {
  const shortened = ({ sql, values }) =>
    rows && /AS place/.test(sql)
      ? { sql: sql.replace(/LIMIT 500$/, `LIMIT ${rows}`), values }
      : { sql, values };
  let writing = Promise.resolve();
  async function batch(statements) {
    const results = await app.DB.batch(statements.map(shortened));
    if (rows && statements[0].sql.includes("0 AS seq")) {
      // An index row's size is what ends a page of sessions.
      for (const row of results[0].results) row.bytes += 3_000_000 / rows;
    }
    // Two queries can run at once, but the writes take turns.
    writing = writing.then(() => meanwhile(statements[0].sql));
    await writing;
    return results;
  }
  const stores = invocation({ DB: { batch }, KV: app.kv.location() }, (_, operation) => operation());
  const isolate = app.isolate(stores);
  return (async () => {
    let file = "";
    for await (const page of isolate.client.transfer.export()) {
      file += page;
      // Each page is an invocation, with its own allowance of queries.
      stores.used.d1 = 0;
    }
    return file;
  })();
}

/** Runs `action` after the first query that matches. */
function once(pattern, action) {
  let done = false;
  return async (sql) => {
    if (done || !pattern.test(sql)) return;
    done = true;
    await action();
  };
}

async function restored(file, options) {
  const copy = deployment(options);
  const { created, unchanged, skipped } = await copy.client.transfer.import(file);
  const { length } = recordsOf(file);
  expect([created + unchanged, skipped]).toEqual([length, []]);
  expect(await copy.client.transfer.import(file)).toEqual({ created: 0, unchanged: length, skipped: [] });
  return copy;
}

test("a turn with a 13 MB tool result restores, and so do the sessions after it", async () => {
  const { app } = await chatOf(1);
  await app.client.agents.update("default", { tools });
  app.simulator.script({ toolCalls: [{ id: "t1", name: "look", input: {} }] });
  const { sessionId } = await app.say({ message: "Look." });
  const output = "row ".repeat(3_400_000);
  await app.say({ sessionId, toolResults: [{ toolCallId: "t1", output }] });
  const file = await exported(app);
  expect(Math.max(...file.split("\n").map(({ length }) => length))).toBeGreaterThan(15 * 2 ** 20);
  const copy = deployment();
  await copy.client.transfer.import(file);
  expect((await copy.client.sessions.list()).data).toHaveLength(2);
  expect((await copy.client.sessions.transcript(sessionId))[1].parts[0].output === output).toBe(true);
});

describe("an export restores although, while it is read,", () => {
  test("the newest agent is deleted and another made", async () => {
    const app = deployment();
    const { id } = await app.client.agents.create({ name: "Old" });
    let made;
    const swap = once(/former_names/, async () => {
      await app.client.agents.delete(id);
      const { id: agentId } = await app.client.agents.create({ name: "New" });
      made = { agentId, ...(await app.say({ agentId, message: "Hi." })) };
    });
    const copy = await restored(await exportedWhile(app, swap));
    expect(await copy.client.sessions.get(made.sessionId, made)).toMatchObject({ messageCount: 2 });
  });

  test("an agent comes and goes around the read of its session", async () => {
    const app = deployment();
    let agentId;
    const come = once(/former_names/, async () => {
      agentId = (await app.client.agents.create({ name: "Brief" })).id;
      await app.say({ agentId, message: "Hi." });
    });
    const go = once(/SELECT \* FROM sessions/, () => app.client.agents.delete(agentId));
    await restored(await exportedWhile(app, (sql) => come(sql).then(() => go(sql))));
  });

  test("a full account gives a prompt's name and place to another", async () => {
    const options = { vars: { PREAMBLE_MAX_PROMPTS: "2" } };
    const app = deployment(options);
    const { prompts } = app.client;
    const first = await prompts.create({ name: "a", template: "First" });
    await prompts.create({ name: "b", template: "Second" });
    let third;
    const swap = once(/name_floor,.*v\.hash/s, async () => {
      await prompts.delete(first.id);
      third = await prompts.create({ name: "a", template: "Third" });
    });
    const copy = await restored(await exportedWhile(app, swap, 1), options);
    expect((await copy.client.prompts.list()).data.map(({ name }) => name)).toEqual([third.id, "b", "a"]);
  });

  test("a prompt that was written is deleted, and restored from a backup", async () => {
    const app = deployment();
    const first = await app.client.prompts.create({ name: "a", template: "First" });
    await app.client.prompts.create({ name: "b", template: "Second" });
    const backup = await exported(app);
    const restore = once(/name_floor,.*v\.hash/s, async () => {
      await app.client.prompts.delete(first.id);
      await app.client.transfer.import(backup);
    });
    const file = await exportedWhile(app, restore, 1);
    expect(recordsOf(file).filter(({ id }) => id === first.id)).toHaveLength(2);
    expect((await (await restored(file)).client.prompts.list()).data).toHaveLength(2);
  });

  test("a session goes another way from a turn that was written", async () => {
    const { app, sessionId, results } = await chatOf(3);
    const branch = once(/SELECT \* FROM sessions/, async () => {
      await app.say({ sessionId, trigger, messageId: results[0].messageId, message: user("other") });
      await app.say({ sessionId, message: user("q1") });
    });
    const copy = await restored(await exportedWhile(app, branch, 3));
    expect(await copy.texts(sessionId)).toEqual(["q1", "a1"]);
  });
});

describe("skipping conflicts", () => {
  const formatOne = (file) => file.replace('"format":2', '"format":1').replaceAll(/"follows":"\w+",/g, "");

  test.each([
    ["today's file", (file) => file],
    ["a file of format 1", formatOne],
  ])(
    "with %s restores the sessions around one that was regenerated, wherever a part ends",
    async (_, edit) => {
      const { app, sessionId, results } = await chatOf(4);
      const others = [(await chatOf(2, app)).sessionId, (await chatOf(2, app)).sessionId];
      const file = edit(await exported(app));
      app.simulator.script("b2");
      await app.say({ sessionId, trigger, messageId: results[1].messageId, message: user("q2") });
      await expect(app.client.transfer.import(file)).rejects.toMatchObject({ code: "import_conflict" });

      const headers = { "content-type": "application/x-ndjson" };
      async function lineByLine() {
        const skipped = [];
        for (const [at, line] of file.trim().split("\n").entries()) {
          const path = `/v1/import?skipConflicts=true&line=${at + 1}`;
          skipped.push(...(await app.call("POST", path, line, { headers })).body.skipped);
        }
        return { skipped };
      }
      for (const run of [() => app.client.transfer.import(file, { skipConflicts: true }), lineByLine]) {
        for (const id of others) await app.client.sessions.delete(id);
        const { skipped } = await run();
        expect(skipped.map(({ line }) => recordsOf(file)[line - 2].seq)).toEqual([2, 3, 4]);
        expect(await app.texts(sessionId)).toEqual(["q1", "a1", "q2", "b2"]);
        for (const id of others) expect(await app.texts(id)).toEqual(["q1", "a1", "q2", "a2"]);
      }
    },
  );
});

/** Makes one random write. Names and message ids come from short lists, so that they are reused. */
function writer(app, { pick, between, chance, oneOf }) {
  const [agents, prompts, sessions] = [["default"], [], []];
  const { client } = app;
  const text = () => pick(["plain", "line\u2028break\r\n", '"\\', "🙂 條款", "\u0000nul"]) + between(0, 999);
  const name = () => pick(["a", "b", "c", "a@x", "é"]);
  const owner = () => pick([undefined, undefined, "ann", "bob"]);
  const prompt = () => pick(prompts) ?? "prompt_0000000000000000";
  async function turn(session, more) {
    const calls = [{ id: `t${between(0, 1e9)}`, name: "look", input: { q: text() } }];
    const canCall = session.agentId !== "default" && chance(0.4);
    app.simulator.respondWith(() =>
      canCall ? { toolCalls: calls } : chance(0.1) ? { refusal: {} } : text(),
    );
    const message = { ...user(`m${between(0, 9)}`, text()), metadata: pick([undefined, null, { n: 1.5 }]) };
    if (chance(0.1)) message.parts.push(pngPart());
    const { agentId, sessionId, toolCalls } = session;
    const input =
      toolCalls && !more.trigger
        ? { toolResults: toolCalls.map(({ id }) => ({ toolCallId: id, output: { found: text() } })) }
        : { message, documents: chance(0.2) ? [{ text: text() }] : undefined };
    const result = await app.say({ agentId, sessionId, refresh: chance(0.2), ...input, ...more });
    if (!sessionId) sessions.push(session);
    Object.assign(session, { sessionId: result.sessionId, toolCalls: result.toolCalls });
    session.answers.push(result.messageId);
  }
  const inSession = (act) => () => sessions.length > 0 && act(pick(sessions));
  const addTurn = inSession((session) => turn(session, {}));
  const addPrompt = async () => {
    const fields = { name: name(), system: text(), userId: owner(), agentId: pick([null, ...agents]) };
    prompts.push((await client.prompts.create({ ...fields, version: pick([undefined, 5]) })).id);
  };
  const write = () =>
    oneOf(
      async () => agents.push((await client.agents.create({ name: name(), tools })).id),
      () => client.agents.update(pick(agents), { instructions: text() }),
      () => chance(0.5) && client.agents.delete(agents.at(-1)).then(() => agents.pop()),
      addPrompt,
      addPrompt,
      () => client.prompts.update(prompt(), { name: name(), agentId: pick(agents) }),
      () => client.prompts.update(prompt(), { system: text(), includes: chance(0.3) ? [prompt()] : [] }),
      () => client.prompts.versions.create(prompt(), { system: text(), version: between(1, 8) }),
      () => client.labels.set(prompt(), pick(["production", "x"]), { version: between(1, 5) }),
      () => chance(0.5) && client.prompts.delete(prompt()),
      () => turn({ agentId: pick(agents), answers: [] }, { userId: owner(), idempotencyKey: name() }),
      () => turn({ agentId: agents.at(-1), answers: [] }, {}),
      addTurn,
      addTurn,
      addTurn,
      inSession((session) => turn(session, { trigger, messageId: pick(session.answers) })),
      inSession((session) => chance(0.5) && client.sessions.delete(session.sessionId, session)),
      () => chance(0.3) && app.settle(),
    );
  // Many writes are refused, as a name that is taken is. None may fail on the server.
  return async () => {
    try {
      await write();
    } catch (error) {
      if (!(error.status < 500)) throw error;
    }
  };
}

const seeds = Array.from({ length: 6 * SCALE }, (_, at) => SEED * 1000 + at);

test.each(seeds)(
  "whatever is written, also during the export, the import completes (seed %i)",
  async (seed) => {
    const options = { vars: { PREAMBLE_MAX_PROMPTS: "5" } };
    const app = deployment(options);
    const random = dice(seed);
    const write = writer(app, random);
    for (let n = 0; n < 50; n++) await write();
    let writesLeft = 60;
    async function meanwhile() {
      for (let n = random.between(0, 4); n > 0 && writesLeft-- > 0; n--) await write();
    }
    const file = await exportedWhile(app, meanwhile, random.between(1, 3));
    await restored(file, options);

    // No session is spliced from two branches: each turn was made after the one before it.
    const turns = recordsOf(file).filter(({ type }) => type === "turn");
    for (const [at, { seq, follows }] of turns.entries()) {
      if (seq > 1) expect(follows).toBe(turns[at - 1].turn.answer.result.id);
    }

    const atRest = await exported(app);
    expect(recordsOf(await exported(await restored(atRest, options)))).toEqual(
      expect.arrayContaining(recordsOf(atRest)),
    );
    await app.idle();
  },
);
