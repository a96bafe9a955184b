import type { JsonObject } from "../../core/lib/json.ts";
import type { ReplyBlock, WireMessage } from "./message.ts";

const DELTA_LENGTH = 16;
const MAX_DEFAULT_DELTAS = 64;

/** One event of a stream, with what sending it means for pacing and billing. */
export interface StreamStep {
  event: JsonObject & { type: string };
  /** A piece of the answer: text, or a tool's input. */
  isDelta?: boolean;
  /** The output tokens that this event reports. */
  reports?: number;
}

export function toSteps(message: WireMessage, deltas: number | undefined): StreamStep[] {
  const { content, stop_reason, stop_sequence, stop_details, usage } = message;
  // The split of cache writes by lifetime appears only in the first event.
  const {
    cache_creation: _split,
    service_tier: _tier,
    speed: _speed,
    inference_geo: _geo,
    ...totals
  } = usage;
  const first = Math.min(1, usage.output_tokens);
  const opening = {
    ...message,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    stop_details: null,
    usage: { ...usage, output_tokens: first, output_tokens_details: null, server_tool_use: null },
  };
  const delta = { stop_reason, stop_sequence, stop_details, container: null };
  return [
    { event: { type: "message_start", message: opening }, reports: first },
    { event: { type: "ping" } },
    ...content.flatMap((block, index) => blockSteps(block, index, deltas)),
    { event: { type: "message_delta", delta, usage: totals }, reports: usage.output_tokens },
    { event: { type: "message_stop" } },
  ];
}

function blockSteps(block: ReplyBlock, index: number, deltas: number | undefined): StreamStep[] {
  const steps = (empty: JsonObject, pieces: JsonObject[]): StreamStep[] => [
    { event: { type: "content_block_start", index, content_block: { ...block, ...empty } } },
    ...pieces.map((delta) => ({
      event: { type: "content_block_delta", index, delta },
      isDelta: block.type !== "thinking",
    })),
    { event: { type: "content_block_stop", index } },
  ];
  switch (block.type) {
    case "text":
      return steps({ text: "", citations: block.citations && [] }, [
        ...(block.citations ?? []).map((citation) => ({ type: "citations_delta", citation })),
        ...split(block.text, deltas).map((text) => ({ type: "text_delta", text })),
      ]);
    case "web_search_tool_result":
      return steps({}, []);
    case "server_tool_use":
    case "tool_use": {
      const pieces = split(JSON.stringify(block.input), deltas);
      return steps(
        { input: {} },
        pieces.map((partial_json) => ({ type: "input_json_delta", partial_json })),
      );
    }
    case "thinking":
      return steps({ thinking: "", signature: "" }, [
        ...split(block.thinking).map((thinking) => ({ type: "thinking_delta", thinking })),
        { type: "signature_delta", signature: block.signature },
      ]);
  }
}

function split(text: string, wanted?: number): string[] {
  const characters = Array.from(text);
  const usual = Math.min(Math.ceil(characters.length / DELTA_LENGTH), MAX_DEFAULT_DELTAS);
  const count = Math.min(Math.max(wanted ?? usual, 1), characters.length);
  const edge = (index: number): number => Math.floor((index * characters.length) / count);
  return Array.from({ length: count }, (_, index) => characters.slice(edge(index), edge(index + 1)).join(""));
}

export function encodeEvent(event: { type: string }): Uint8Array {
  return Buffer.from(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}
