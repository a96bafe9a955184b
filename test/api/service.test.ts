import { expect, test } from "vitest";
import { run } from "../../src/core/run.ts";
import { openTurn } from "../../src/service/chat/open-turn.ts";
import { Isolate } from "../../src/service/isolate.ts";
import { requireMatch, resolveCall } from "../../src/service/resolve-call.ts";
import { deployment, user } from "./chat/rig.ts";

/** What a queue consumer would do: build the context from bindings, with no request. */
async function withoutRequest({ env, simulator }) {
  const isolate = new Isolate(simulator.fetch);
  const query = { agentId: "default" };
  const { caller, match } = await isolate.catalogCache.find(env.DB, null, 0, query);
  const tenant = { db: env.DB, accountId: caller.account.id, keyId: "admin", wrote() {} };
  const pending = [];
  const waitUntil = (work) => pending.push(work);
  const service = { env, isolate, deployment: await isolate.deployment(env), caller, tenant, waitUntil };
  return { service, found: requireMatch(tenant, query, match), idle: () => Promise.all(pending) };
}

const listener = { signal: new AbortController().signal, onStart() {}, onText() {} };

test("a generation runs and reaches the ledger without a request", async () => {
  const app = deployment();
  const { service, found, idle } = await withoutRequest(app);
  app.simulator.script("Paris");
  const { call, context } = await resolveCall(service, found, { question: "Capital of France?" }, "run");
  const result = await run(call, context);
  await idle();
  expect(result.text).toBe("Paris");
  expect(await app.client.runs.get(result.id)).toMatchObject({ id: result.id, agentId: found.agent.id });
});

test("a chat turn is saved without a request", async () => {
  const app = deployment();
  const { service, found, idle } = await withoutRequest(app);
  app.simulator.script("a1");
  const turn = await openTurn(service, found, { body: { message: user("q1") } });
  await turn.answer(listener);
  await idle();
  expect(await app.texts(turn.sessionId)).toEqual(["q1", "a1"]);
});
