import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { Simulator } from "../../../src/simulator/index.ts";
import { serveSimulator } from "../../../src/simulator/server.ts";
import { callers, secretsFor } from "../../support/api.ts";
import { productionBundle, startMiniflare } from "../../support/miniflare.ts";
import { textsOf, user } from "./rig.ts";

/** Waits the real minute for a lease to lapse, rather than move its end. */
const REAL_TIME = Boolean(process.env.CHAT_REAL_LEASE);

const simulator = new Simulator();
const state = mkdtempSync(join(tmpdir(), "preamble-chat-"));
const provider = await serveSimulator(simulator);
const { modules } = await productionBundle();
let server = {};

async function start() {
  const secrets = secretsFor(provider);
  const worker = await startMiniflare(modules, secrets, { resourcePersistencePath: state });
  server = { ...worker, ...callers(worker.url, fetch) };
}
beforeAll(start);
afterAll(async () => {
  await server.runtime.dispose();
  await provider.close();
  rmSync(state, { recursive: true });
});

const say = async (request) => (await server.client.chat(request)).result;
const texts = async (sessionId) => textsOf(await server.client.sessions.transcript(sessionId));

test("a server killed mid-stream keeps every acknowledged turn, and frees the session when the lease lapses", {
  timeout: 120_000,
}, async () => {
  simulator.script("a1", "a2", { text: "never finished", deltas: 2, fault: "stall" }, "a3");
  const { sessionId } = await say({ message: "q1" });
  await say({ sessionId, message: "q2" });
  const doomed = await server.client.chat({ sessionId, message: user("q3") });
  await doomed.textStream.getReader().read();
  // Miniflare ends workerd with SIGKILL.
  await server.runtime.dispose();
  await expect(doomed.result).rejects.toMatchObject({ code: "stream_error" });

  await start();
  expect(await texts(sessionId)).toEqual(["q1", "a1", "q2", "a2"]);
  const retry = () => say({ sessionId, message: user("q3") });
  await expect(server.client.sessions.delete(sessionId)).rejects.toMatchObject({ code: "session_busy" });
  if (!REAL_TIME) await server.DB.exec("UPDATE sessions SET lease_until = lease_until - 60000");
  await vi.waitFor(retry, { timeout: 62_000, interval: 1000 });
  expect(await texts(sessionId)).toEqual(["q1", "a1", "q2", "a2", "q3", "a3"]);
});

test("a hang-up while the provider is silent cancels the run and frees the session", async () => {
  simulator.reset();
  simulator.script({ fault: "stall" }, "a1");
  const caller = new AbortController();
  const { sessionId, textStream } = await server.client.chat({ message: "lost", signal: caller.signal });
  await textStream.getReader().read();
  caller.abort();
  await vi.waitFor(() => expect(simulator.cancelled).toBe(1), { timeout: 10_000 });
  await vi.waitFor(() => say({ sessionId, message: "q1" }), { timeout: 5000 });
  expect(await texts(sessionId)).toEqual(["q1", "a1"]);
});

test("the cron trigger moves a large turn to KV, and purges it after a delete", async () => {
  const { DB, KV } = server;
  async function sweepLater() {
    await DB.exec("UPDATE bodies SET written_at = written_at - 600000");
    await DB.exec("UPDATE tombstones SET created_at = created_at - 600000");
    expect(await (await server.runtime.getWorker()).scheduled()).toMatchObject({ outcome: "ok" });
  }
  const metadata = "🙂".repeat(32_000);
  const { sessionId, id } = await say({
    messages: Array.from({ length: 20 }, (_, at) => ({ ...user(`m${at}`), metadata })),
  });
  const keys = async () => (await KV.list({ prefix: `sessions/${id}` })).keys;
  await vi.waitFor(async () => expect(await keys()).toHaveLength(2));
  await sweepLater();
  await sweepLater();
  expect(await DB.prepare("SELECT count(*) AS n FROM body_parts").first("n")).toBe(0);
  const transcript = await server.client.sessions.transcript(sessionId);
  expect(transcript.filter((message) => message.metadata === metadata)).toHaveLength(20);
  await server.client.sessions.delete(sessionId);
  await sweepLater();
  expect(await keys()).toEqual([]);
});
