import { CacheMemory } from "../../../src/core/cache/memory.ts";
import { historyTurn } from "../../../src/core/compose/history/turns.ts";
import { findModel } from "../../../src/core/models/catalog.ts";
import { compilePrompt } from "../../../src/core/prompts/prompt.ts";
import { run } from "../../../src/core/run.ts";
import { anthropicProvider } from "../../../src/provider/anthropic.ts";
import { Simulator } from "../../../src/simulator/index.ts";

export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;

/** At least a thousand tokens for each unit of `size`, and different for each label. */
export function prose(label, size = 1) {
  return `${label}: ${"Check every figure against the ledger before you answer. ".repeat(100 * size)}`;
}

export function prompt(definition, name = "review", version = 1) {
  return compilePrompt({ name, version, definition });
}

/** One agent's calls through the pipeline to the simulator, learned from as they end, on a clock of their own. */
export function traffic(options = {}) {
  let time = Date.UTC(2027, 0, 1);
  const now = () => time;
  const simulator = new Simulator({ now, ...options });
  const provider = anthropicProvider({ apiKey: "test", fetch: simulator.fetch });
  const memory = new CacheMemory();
  let asked = 0;

  async function send(call, afterMs = 10 * SECOND, context = {}) {
    time += afterMs;
    const question = call.prompt?.definition.template ? undefined : `Question ${++asked}?`;
    const { reuse, record } = memory.contextFor(call);
    const learn = (ended) => record({ ...ended, ...context.release });
    return run({ question, ...call }, { provider, now, reuse, record: learn, ...context });
  }

  /** Sends `count` calls and returns the last result. */
  async function repeat(count, afterMs, call) {
    let result;
    for (let index = 0; index < count; index++) {
      result = await send(typeof call === "function" ? call(index) : call, afterMs);
    }
    return result;
  }

  return { simulator, send, repeat };
}

export function conversation() {
  const session = {
    history: [],
    async commit({ sent, reply, turnsCut, result }) {
      const messages = [
        { role: "user", content: sent.map((block) => block.content) },
        { role: "assistant", content: [{ type: "text", text: reply.text }] },
      ];
      session.history = [
        ...session.history.slice(turnsCut),
        await historyTurn(messages, findModel(result.model)),
      ];
    },
  };
  return session;
}

export function markersOf(result) {
  return result.cache.markers.map(({ name, ttl }) => `${name} ${ttl}`);
}
