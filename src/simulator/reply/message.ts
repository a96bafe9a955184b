import { randomBase62 } from "../../core/lib/ids.ts";
import type { JsonObject } from "../../core/lib/json.ts";
import { defaultAnswer } from "../answers/default.ts";
import { citedBlocks } from "../answers/native-citations.ts";
import type { InputTokens } from "../bill.ts";
import type { SimulatedModel } from "../models.ts";
import { thinks } from "../request/parameters.ts";
import type { Prompt } from "../request/prompt.ts";
import type { MessageRequest } from "../request/wire.ts";
import type { Answer } from "../script.ts";
import type { Settings } from "../settings.ts";
import { sign } from "../thinking.ts";

export type ReplyBlock =
  | { type: "thinking"; thinking: string; signature: string }
  | { type: "text"; text: string; citations: JsonObject[] | null }
  | { type: "tool_use"; id: string; name: string; input: JsonObject; caller: { type: "direct" } }
  | { type: "server_tool_use"; id: string; name: string; input: JsonObject }
  | { type: "web_search_tool_result"; tool_use_id: string; content: [] };

export interface Output {
  content: ReplyBlock[];
  tokens: number;
  thinkingTokens: number;
  webSearches: number;
  stop: { stop_reason: string; stop_sequence: string | null; stop_details: JsonObject | null };
}

export interface Accepted {
  request: MessageRequest;
  model: SimulatedModel;
  prompt: Prompt;
}

/** Turns an answer into content blocks, as far as `max_tokens` and the window let it run. */
export function generate({ request, model, prompt }: Accepted, scripted: Answer, settings: Settings): Output {
  const { text, json, toolCalls, refusal } = scripted;
  const saysSomething = [text, json, toolCalls, refusal].some((part) => part !== undefined);
  const answer = saysSomething ? scripted : { ...defaultAnswer(request), ...scripted };
  const count = (piece: string): number =>
    piece ? Math.ceil(settings.countTokens(piece, request.model)) : 0;
  const room = Math.min(request.max_tokens, model.window - prompt.tokens);
  const content: ReplyBlock[] = [];

  const usual =
    thinks(request, model) && !refusal ? Math.min(settings.thinkingTokens, Math.floor(room / 4)) : 0;
  const wanted = answer.thinkingTokens ?? usual;
  const thinkingTokens = Math.min(wanted, room);
  if (thinkingTokens > 0) {
    const display = request.thinking?.display ?? (model.generation < 47 ? "summarized" : "omitted");
    const thinking = display === "summarized" ? "Simulated thinking about the request." : "";
    content.push({ type: "thinking", thinking, signature: sign(thinking, thinkingTokens, prompt.binding) });
  }

  const { remark, webSearches = 0 } = answer;
  if (remark) content.push({ type: "text", text: remark, citations: null });
  for (let search = 0; search < webSearches; search++) {
    const id = `srvtoolu_${randomBase62(24)}`;
    content.push({ type: "server_tool_use", id, name: "web_search", input: { query: "simulated" } });
    content.push({ type: "web_search_tool_result", tool_use_id: id, content: [] });
  }

  const whole = answer.json === undefined ? (answer.text ?? "") : JSON.stringify(answer.json);
  const sequence = firstStopSequence(whole, request.stop_sequences);
  const said = sequence === undefined ? whole : whole.slice(0, whole.indexOf(sequence));
  let needed = wanted + count(said);
  const kept = needed > room ? longestPrefix(said, (prefix) => thinkingTokens + count(prefix) <= room) : said;
  content.push(...citedBlocks(request, kept, answer.citations));

  const calls = sequence === undefined ? (answer.toolCalls ?? []) : [];
  for (const { name, input = {}, id = `toolu_${randomBase62(24)}` } of calls) {
    needed += count(name + JSON.stringify(input));
    if (needed <= room) content.push({ type: "tool_use", id, name, input, caller: { type: "direct" } });
  }

  let reason = answer.stopReason ?? "end_turn";
  if (needed > room) reason = room < request.max_tokens ? "model_context_window_exceeded" : "max_tokens";
  else if (refusal) reason = "refusal";
  else if (sequence !== undefined) reason = "stop_sequence";
  else if (calls.length > 0) reason = answer.stopReason ?? "tool_use";
  return {
    content,
    tokens: answer.outputTokens ?? Math.min(needed, room),
    thinkingTokens,
    webSearches,
    stop: {
      stop_reason: reason,
      stop_sequence: reason === "stop_sequence" ? (sequence ?? null) : null,
      stop_details:
        reason === "refusal" ? { type: "refusal", category: null, explanation: null, ...refusal } : null,
    },
  };
}

function firstStopSequence(text: string, sequences: string[]): string | undefined {
  return sequences
    .filter((sequence) => text.includes(sequence))
    .sort((a, b) => text.indexOf(a) - text.indexOf(b))[0];
}

function longestPrefix(text: string, fits: (prefix: string) => boolean): string {
  let low = 0;
  let high = text.length;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(text.slice(0, middle))) low = middle;
    else high = middle - 1;
  }
  return text.slice(0, low).replace(/[\ud800-\udbff]$/, "");
}

export interface WireMessage extends JsonObject {
  content: ReplyBlock[];
  stop_reason: string;
  stop_sequence: string | null;
  stop_details: JsonObject | null;
  usage: JsonObject & { output_tokens: number };
}

export function wireMessage(
  request: MessageRequest,
  input: InputTokens,
  output: Output,
  { tier, region }: { tier: string; region: string | undefined },
): WireMessage {
  return {
    id: `msg_${randomBase62(24)}`,
    type: "message",
    role: "assistant",
    model: request.model,
    content: output.content,
    ...output.stop,
    container: null,
    diagnostics: request.diagnostics?.previous_message_id
      ? { cache_miss_reason: { type: "unavailable" } }
      : null,
    usage: {
      input_tokens: input.inputTokens,
      cache_creation_input_tokens: input.cacheWrite5mTokens + input.cacheWrite1hTokens,
      cache_read_input_tokens: input.cacheReadTokens,
      cache_creation: {
        ephemeral_5m_input_tokens: input.cacheWrite5mTokens,
        ephemeral_1h_input_tokens: input.cacheWrite1hTokens,
      },
      output_tokens: output.tokens,
      output_tokens_details: { thinking_tokens: output.thinkingTokens },
      server_tool_use:
        output.webSearches > 0 ? { web_search_requests: output.webSearches, web_fetch_requests: 0 } : null,
      service_tier: tier,
      speed: null,
      inference_geo: region ?? null,
    },
  };
}
