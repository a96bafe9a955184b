import { setImmediate as tick } from "node:timers/promises";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { expect, test, vi } from "vitest";
import { createApp } from "../../../src/api/app.ts";
import { Isolate } from "../../../src/service/isolate.ts";
import { Gate, Simulator } from "../../../src/simulator/index.ts";
import { pngPart } from "../../fuzz/samples.ts";
import { callers } from "../../support/api.ts";
import { invocation, outage } from "../../support/faults.ts";
import { possibleStates } from "./model.ts";
import { deployment, textsOf, user } from "./rig.ts";

vi.mock("../../../src/store/sleep.ts", () => ({ sleep: () => tick() }));

const TURNS = Number(process.env.CHAT_FAULT_TURNS ?? 200);
const SEED = Number(process.env.CHAT_FAULT_SEED ?? 1);
const SESSIONS = 6;
const ISOLATES = 4;
const FAULT_PERCENT = 6;

/** Every text carries its request's number, so a search of the stores finds whose text is there. */
const mark = (id) => `«${id}»`;
const marksIn = (text) => [...text.matchAll(/«(\d+)»/g)].map(([, id]) => Number(id));
const sorted = (ids) => [...new Set(ids)].sort((a, b) => a - b);
/** An answer says which questions the model was shown, with no marks. */
const answerTo = (ids) =>
  `${mark(ids.at(-1))} saw ${ids.length} ${ids.reduce((hash, id) => (hash * 31 + id) % 1e9)}`;

test(`${TURNS} turns under faults lose, double and reorder nothing, and leave no deleted text`, {
  timeout: TURNS * 300,
}, async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const generator = xoroshiro128plus(SEED);
  const below = (n) => uniformInt(generator, 0, n - 1);
  const chance = (percent) => below(100) < percent;
  const pick = (list) => list[below(list.length)];
  const seen = {};
  const count = (event) => {
    seen[event] = (seen[event] ?? 0) + 1;
  };

  const simulator = new Simulator({ logLimit: 0 });
  const app = deployment({ simulator });
  // Two requests can carry the same message, so each is known to the simulator by a `maxTokens` of its own.
  const deliveries = new Map();
  let requestsSent = 0;
  simulator.respondWith(({ messages, max_tokens: maxTokens }) => {
    const ids = messages.flatMap(({ role, content }) =>
      role === "user" ? marksIn(content.at(-1).text) : [],
    );
    return { text: answerTo(ids), deltas: 3, ...deliveries.get(maxTokens) };
  });
  await app.client.prompts.create({ name: "opening", system: "For {{who}}." });

  async function faulty(name, operation) {
    for (let wait = below(4); wait > 0; wait--) await tick();
    if (!chance(FAULT_PERCENT)) return operation();
    const tookEffect = chance(50);
    count(`${name} failed ${tookEffect ? "after" : "before"}`);
    if (tookEffect) await operation();
    throw outage(name);
  }

  const pending = new Set();
  const context = {
    waitUntil: (promise) => pending.add(promise) && promise.finally(() => pending.delete(promise)),
  };
  function boot() {
    const isolate = new Isolate(simulator.fetch);
    // The ledger has fault tests of its own.
    isolate.ledger.record = async () => {};
    const worker = createApp(isolate);
    const stores = { DB: app.DB, KV: app.kv.location() };
    const fetch = async (url, init) =>
      worker.fetch(new Request(url, init), { ...app.env, ...invocation(stores, faulty) }, context);
    return callers(app.url, fetch);
  }
  const isolates = Array.from({ length: ISOLATES }, boot);
  async function quiet() {
    while (pending.size > 0) await Promise.all(pending);
  }

  let lastId = 0;
  async function open() {
    const id = ++lastId;
    const request = {
      promptId: "opening",
      variables: { who: mark(id) },
      message: user(`m${id}`, mark(id)),
      idempotencyKey: `k${id}`,
    };
    for (;;) {
      const result = await app.say(request, pick(isolates)).catch(() => app.advance(20_000));
      if (result)
        return {
          sessionId: result.sessionId,
          opener: id,
          turns: [id],
          answerIds: [result.messageId],
          sent: [],
        };
    }
  }

  function plan(session) {
    const roll = below(100);
    if (roll < 2) return { kind: "delete" };
    if (roll < 14 && session.sent.length > 0) return { kind: "submit", id: pick(session.sent.slice(-3)) };
    const id = ++lastId;
    if (roll < 88) {
      session.sent.push(id);
      return { kind: "submit", id };
    }
    const index = Math.max(0, session.turns.length - 1 - below(4));
    return { kind: "regenerate", id, target: session.turns[index], messageId: session.answerIds[index] };
  }

  async function send({ sessionId }, { kind, id, messageId }, meanwhile) {
    const { client } = pick(isolates);
    if (kind === "delete") return client.sessions.delete(sessionId);
    const trigger = kind === "regenerate" ? "regenerate-message" : undefined;
    // Now and then a turn is larger than a row of D1.
    const message = user(`m${id}`, mark(id));
    const isLarge = chance(1) && chance(10);
    if (isLarge) message.parts.push(pngPart({ base64Length: 2_200_000 }));
    if (isLarge) count("over 2 MB");
    const gate = new Gate();
    const maxTokens = 1000 + (requestsSent++ % 1000);
    const fault = chance(8) ? pick(["error", "close", "drop"]) : undefined;
    deliveries.set(maxTokens, { fault, gate: meanwhile && gate });
    const answer = await client.chat({
      sessionId,
      maxTokens,
      trigger,
      messageId,
      message,
    });
    await meanwhile?.(answer).finally(gate.open);
    count((await answer.result).replayed ? "replayed" : "turn");
  }

  async function attempt(session, requests) {
    const request = plan(session);
    requests.push(request);
    const leave = (answer) => answer.textStream.cancel();
    const outlast = async () => {
      app.advance(61_000);
      await attempt(session, requests);
    };
    for (let wait = below(60); wait > 0; wait--) await tick();
    try {
      await send(session, request, chance(6) ? leave : chance(4) ? outlast : undefined);
      request.outcome = "acknowledged";
      count(request.kind);
    } catch (error) {
      const inDoubt = ["request_aborted", "service_unavailable"].includes(error.code);
      request.outcome = inDoubt ? "in doubt" : "refused";
      count(error.code);
      expect(error.code).toMatch(
        /^(request_aborted|service_unavailable|session_\w+|provider_\w+|not_found|message_not_found|message_id_conflict)$/,
      );
    }
  }

  async function compare(session, requests) {
    const messages = await app.client.sessions
      .transcript(session.sessionId)
      .catch((error) => (error.code === "not_found" ? null : Promise.reject(error)));
    const answers = messages?.filter(({ role }) => role === "assistant");
    const turns = answers ? textsOf(answers).flatMap(marksIn) : null;
    expect(possibleStates(session.turns, requests), JSON.stringify(requests)).toContainEqual(turns);
    if (!turns) return open();
    expect(textsOf(messages)).toEqual(
      turns.flatMap((id, index) => [mark(id), answerTo(turns.slice(0, index + 1))]),
    );
    return { ...session, turns, answerIds: answers.map(({ id }) => id) };
  }

  async function checkStores(sessions) {
    await quiet();
    // Refused writes may have paused the move. After that, one sweep writes what KV lacks, and the next finds it.
    app.advance(1_800_000);
    for (let n = 0; n < 3; n++) await app.settle();
    expect(sorted(marksIn(app.inKv()))).toEqual(
      sorted(sessions.flatMap(({ opener, turns }) => [opener, ...turns])),
    );
    expect(sorted(marksIn(app.inD1()))).toEqual(sorted(sessions.map(({ turns }) => turns.at(-1))));
    for (const session of sessions) await compare(session, []);
  }

  const sessions = [];
  for (let n = 0; n < SESSIONS; n++) sessions.push(await open());
  for (let round = 1; !(seen.turn >= TURNS); round++) {
    const logs = sessions.map(() => []);
    const work = sessions.flatMap((session, index) =>
      Array.from({ length: pick([0, 1, 1, 1, 2, 3]) }, () => attempt(session, logs[index])),
    );
    const sweeps = Array.from({ length: pick([0, 0, 1, 2]) }, () =>
      app.sweep(faulty).then(
        () => count("sweep"),
        () => count("sweep cut short"),
      ),
    );
    await Promise.all([...work, ...sweeps]);
    await quiet();
    for (const [index, log] of logs.entries())
      if (log.length > 0) sessions[index] = await compare(sessions[index], log);
    await quiet();
    if (chance(10)) isolates[below(ISOLATES)] = boot();
    app.advance(pick([0, 500, 5000, 40_000, 200_000]));
    if (round % 40 === 0) await checkStores(sessions);
  }
  await checkStores(sessions);

  if (process.env.CHAT_FAULT_TURNS) console.info(seen);
  const exercised = ["regenerate", "replayed", "session_busy", "request_aborted", "d1 failed after", "sweep"];
  expect(Object.keys(seen)).toEqual(expect.arrayContaining(exercised));
});
