import Anthropic from "@anthropic-ai/sdk";
import { Simulator } from "../../src/simulator/index.ts";

export const MINUTE = 60_000;
export const BASE = {
  model: "claude-sonnet-5-6",
  max_tokens: 1000,
  messages: [{ role: "user", content: "Hi" }],
};

/** A simulator on a clock that the test moves, where one character is one token, behind the real SDK. */
export function rig(options = {}) {
  const clock = { now: 0 };
  const simulator = new Simulator({ now: () => clock.now, countTokens: (text) => text.length, ...options });
  const client = new Anthropic({ apiKey: "key", fetch: simulator.fetch, maxRetries: 0, timeout: MINUTE });
  const create = (changes = {}, request = {}) => client.messages.create({ ...BASE, ...changes }, request);
  return { clock, simulator, client, create };
}

export function block(letter, tokens, ttl?) {
  return {
    type: "text",
    text: letter.repeat(tokens),
    ...(ttl && { cache_control: { type: "ephemeral", ttl } }),
  };
}

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const textIn = (reply) => reply.content.find((part) => part.type === "text")?.text;

export function closed(properties, required = Object.keys(properties)) {
  return { type: "object", properties, required, additionalProperties: false };
}

export const format = (schema) => ({ output_config: { format: { type: "json_schema", schema } } });
