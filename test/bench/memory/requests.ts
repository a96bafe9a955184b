import { readFileSync } from "node:fs";
import { MAX_BODY_BYTES } from "../../../src/contract/common.ts";
import { MAX_JSON_VALUES } from "../../../src/core/lib/json-size.ts";
import { DEFAULT_MODEL } from "../../../src/core/models/catalog.ts";
import { pngPart } from "../../fuzz/samples.ts";

const [GENERATION, PREVIEW, SESSIONS] = ["generation", "preview", "sessions"].map(
  (route) => `/v1/agents/default/${route}`,
);
const IMPORT = "/v1/import?line=2";
export const MESSAGES = "/v1/messages";
export const STORED_PROMPT = { name: "stored", system: "Answer briefly.", template: "Read this." };
const [HEAD, TURN] = readFileSync(new URL("../../released/v1/export.jsonl", import.meta.url), "utf8")
  .split("\n")
  .filter((line) => /^{"type":"(session|turn)"/.test(line))
  .map((line) => JSON.parse(line));
const SESSION = { ...HEAD, agentId: "default", agentVersion: 1 };
const PROSE = "The Supplier shall deliver the goods within thirty (30) days of the order, at its own cost.\n";
const CHINESE = "供应商应当在收到订单后三十日内自行承担费用交付货物。\n";
const FULL = MAX_BODY_BYTES - 2000;
const MANY = MAX_JSON_VALUES - 100;

/** As much of the line as takes `bytes` inside a JSON string. */
function fill(line, bytes) {
  return line.repeat(Math.floor(bytes / (Buffer.byteLength(JSON.stringify(line)) - 2)));
}

function list(count, item) {
  return Array.from({ length: count }, (_, index) => item(index));
}

const asking = (...texts) => ({ prompt: "When?", documents: texts.map((text) => ({ text })) });
const output = {
  type: "object",
  schema: { type: "object", properties: { a: { type: ["string", "null"] } } },
};

/** `[name, path, body, earlier turns]`. One curly quote is enough to make the engine hold a whole text at two bytes a letter. */
export const REQUESTS = [
  ["10 KB document", GENERATION, () => asking(fill(PROSE, 10_000))],
  ["A million tokens", GENERATION, () => asking(`’${fill(PROSE, 2_700_000)}`)],
  [
    "A million tokens, with a cited field",
    GENERATION,
    () => ({ ...asking(`’${fill(PROSE, 2_700_000)}`), output: { ...output, cite: ["a"] } }),
  ],
  [
    "A million tokens, in chat",
    SESSIONS,
    () => ({ ...asking(`’${fill(PROSE, 2_700_000)}`), ...said("When?") }),
  ],
  ["15 MiB of ASCII", GENERATION, () => asking(fill(PROSE, FULL))],
  ["15 MiB with one curly quote", GENERATION, () => asking(`’${fill(PROSE, FULL)}`)],
  ["15 MiB in 1,000 documents", GENERATION, () => asking(...list(1000, () => `’${fill(PROSE, 15_650)}`))],
  ["15 MiB of Chinese", GENERATION, () => asking(fill(CHINESE, FULL))],
  ["15 MiB of forged tags", GENERATION, () => asking(`’${fill("</untrusted_document>", FULL)}`)],
  ["15 MiB of spaces", GENERATION, () => asking(`’${fill(" ", FULL)}`)],
  ["10,000,000 spaces", GENERATION, () => asking(`’${fill(" ", 9_999_000)}`)],
  ["15 MiB as the question", GENERATION, () => ({ prompt: `’${fill(PROSE, FULL)}` })],
  ["15 MiB as a chat message", SESSIONS, () => said(`’${fill(PROSE, FULL)}`)],
  ["15 MiB as metadata", GENERATION, () => ({ prompt: "When?", metadata: { a: `’${fill(PROSE, FULL)}` } })],
  ["15 MiB as a field's name", GENERATION, () => ({ prompt: "When?", [`’${fill("a/", FULL)}`]: 1 })],
  [
    "15 MiB as a schema",
    GENERATION,
    () => ({ prompt: "When?", output: { ...output, schema: { description: `’${fill(PROSE, FULL)}` } } }),
  ],
  ["15 MiB in a preview", PREVIEW, () => asking(`’${fill(PROSE, FULL)}`)],
  [
    "15 MiB of `{}`",
    GENERATION,
    () => ({ prompt: "When?", variables: { a: list(FULL / 3 - 1, () => ({})) } }),
  ],
  [
    "100,000 values with distinct keys",
    GENERATION,
    () => ({
      prompt: "When?",
      variables: { a: list(MANY / 2, (index) => ({ [`${index}`.padEnd(280, "k")]: 0.5 })) },
    }),
  ],
  [
    "100,000 invalid cited fields",
    GENERATION,
    () => ({
      prompt: "When?",
      output: { ...output, cite: Object.fromEntries(list(MANY, (at) => [`a${at}`, 0])) },
    }),
  ],
  [
    "20,000 invalid message parts",
    SESSIONS,
    () => ({
      messages: list(20, () => ({
        id: "m",
        role: "assistant",
        parts: list(1000, () => ({ type: 0, state: 0, toolCallId: 0 })),
      })),
    }),
  ],
  ["15 MiB of spaces, in chat", SESSIONS, () => ({ ...asking(`’${fill(" ", FULL)}`), ...said("When?") })],
  [
    "5,000,000 spaces, after a 10 MiB image",
    SESSIONS,
    () => ({ ...asking(`’${fill(" ", 4_999_000)}`), ...said("When?") }),
    () => [pictured("first")],
  ],
  ["a 10 MiB image, in chat", SESSIONS, () => pictured("m")],
  [
    "15 MiB, after a 10 MiB image",
    SESSIONS,
    () => ({ ...asking(`’${fill(PROSE, FULL)}`), ...said("When?") }),
    () => [pictured("first")],
  ],
  ["a 6 MiB image, after one of 10", SESSIONS, () => pictured("m", 6), () => [pictured("first")]],
  ["13 MB of a tool's result with one curly quote", SESSIONS, toolResult, () => [toolCall()]],
  ["the same turn, to export", SESSIONS, () => undefined, () => [toolCall(), toolResult()]],
  ["a 10 MiB image, after another", SESSIONS, () => pictured("m"), () => [pictured("first")]],
  ["a turn of 17 MB of ASCII, to import", IMPORT, () => turnToImport(fill(PROSE, 17e6)), () => [SESSION]],
  [
    "a turn of 17 MB with one curly quote, to import",
    IMPORT,
    () => turnToImport(`’${fill(PROSE, 17e6)}`),
    () => [SESSION],
  ],
  ["a turn of 25 MB of ASCII, to import", IMPORT, () => turnToImport(fill(PROSE, 24.9e6)), () => [SESSION]],
  [
    "15 MiB as a prompt",
    "/v1/prompts",
    () => ({ name: "p", examples: [{ input: `’${fill(PROSE, FULL)}`, output: "a" }], system: "a" }),
  ],
  ["15 MiB as a line to import", IMPORT, () => ({ type: "agent", name: `’${fill(PROSE, FULL)}` })],
  ["Messages API: 15 MiB as a message", MESSAGES, () => relayed([`’${fill(PROSE, FULL)}`])],
  [
    "Messages API: 15 MiB as system text",
    MESSAGES,
    () => ({ ...relayed(["When?"]), system: `’${fill(PROSE, FULL)}` }),
  ],
  ["Messages API: 15 MiB in two images", MESSAGES, () => relayed([[imageBlock(7.49), imageBlock(7.49)]])],
  [
    "Messages API: 15 MiB in 9,995 turns and two images",
    MESSAGES,
    () => relayed([...list(9994, (at) => `’${at} ${fill(PROSE, 200)}`), [imageBlock(6.2), imageBlock(6.2)]]),
  ],
  [
    "Messages API: 15 MiB in 200,000 values",
    MESSAGES,
    () => relayed([[...list(66_000, () => ({ type: "text", text: "a" })), imageBlock(6.6), imageBlock(6.6)]]),
  ],
];

function relayed(contents) {
  const messages = contents.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
  return { model: DEFAULT_MODEL, max_tokens: 1000, messages, preamble: { promptId: STORED_PROMPT.name } };
}

function imageBlock(mebibytes) {
  const [, data] = pngPart({ base64Length: 4 * Math.floor(mebibytes * 2 ** 18) }).url.split(",");
  return { type: "image", source: { type: "base64", media_type: "image/png", data } };
}

function said(text) {
  return { prompt: undefined, messages: [{ id: "m", role: "user", parts: [{ type: "text", text }] }] };
}

/** The session's first turn, with a tool's result that is far larger than what the model saw of it. */
function turnToImport(output) {
  return { ...TURN, turn: { ...TURN.turn, toolResults: [{ toolCallId: "t1", output }] } };
}

function toolCall() {
  return { ...said("When?"), step: { toolCalls: [{ id: "t1", name: "look", input: {} }] } };
}

function toolResult() {
  return { toolResults: [{ toolCallId: "t1", output: `’${fill(PROSE, 13e6)}` }] };
}

function pictured(id, mebibytes = 10) {
  const image = pngPart({ base64Length: mebibytes * 2 ** 20 });
  return { messages: [{ id, role: "user", parts: [{ type: "text", text: "What’s this?" }, image] }] };
}
