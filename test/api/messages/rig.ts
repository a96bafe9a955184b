import { Simulator } from "../../../src/simulator/index.ts";
import { ADMIN_KEY } from "../../support/api.ts";
import { memoryD1 } from "../../support/d1.ts";
import { startIsolate } from "../../support/isolate.ts";
import { lazyKv } from "../../support/kv.ts";

export const [OPUS, SONNET] = ["claude-opus-5-6", "claude-sonnet-5-6"];
export const prose = (label, times = 100) =>
  `${label}: ${"Check every figure against the ledger before you answer. ".repeat(times)}`;
export const ask = (fields = {}) => ({
  model: SONNET,
  max_tokens: 1000,
  messages: [{ role: "user", content: "Hello?" }],
  ...fields,
});

/** The app in this process, with all that it sends to the provider on record. `answer` can stand in for the simulator. */
export function startRoute({ simulator = new Simulator(), answer, vars } = {}) {
  const sent = [];
  async function fetch(url, init) {
    const request = { url, headers: new Headers(init.headers), text: await new Response(init.body).text() };
    sent.push(request);
    return (await answer?.(request)) ?? simulator.fetch(url, init);
  }
  const server = startIsolate({ DB: memoryD1(), KV: lazyKv().location() }, { simulator: { fetch }, vars });

  function post(body, { key = ADMIN_KEY, headers = {}, path = "/v1/messages", ...init } = {}) {
    return server.send("POST", path, body, {
      key: null,
      headers: { "x-api-key": key, "anthropic-version": "2026-10-21", ...headers },
      ...init,
    });
  }
  return {
    ...server,
    simulator,
    sent,
    post,
    lastSent: () => JSON.parse(sent.at(-1).text),
    /** Sends a body, and returns the reply's JSON. */
    create: async (body, options) => (await post(body, options)).json(),
    async runOf(response, client = server.client) {
      if (!response.bodyUsed) await response.text().catch(() => {});
      await server.idle();
      return client.runs.get(response.headers.get("x-ba-turn-id"));
    },
  };
}

/** Where a body has markers, as in `system.0 5m`. */
export function markersIn(value, path = []) {
  if (typeof value !== "object" || value === null) return [];
  const own = value.cache_control ? [`${path.join(".")} ${value.cache_control.ttl ?? "5m"}`] : [];
  return [...own, ...Object.entries(value).flatMap(([key, child]) => markersIn(child, [...path, key]))];
}
