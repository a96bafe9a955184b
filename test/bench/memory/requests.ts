import { MAX_BODY_BYTES } from "../../../src/contract/common.ts";
import { MAX_JSON_VALUES } from "../../../src/core/json-size.ts";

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

/** `[name, route, body]`. One curly quote is enough to make the engine hold a whole text at two bytes a letter. */
export const REQUESTS = [
  ["10 KB document", "generation", () => asking(fill(PROSE, 10_000))],
  ["A million tokens", "generation", () => asking(`’${fill(PROSE, 2_700_000)}`)],
  [
    "A million tokens, with a cited field",
    "generation",
    () => ({ ...asking(`’${fill(PROSE, 2_700_000)}`), output: { ...output, cite: ["a"] } }),
  ],
  [
    "A million tokens, in chat",
    "sessions",
    () => ({ ...asking(`’${fill(PROSE, 2_700_000)}`), ...said("When?") }),
  ],
  ["15 MiB of ASCII", "generation", () => asking(fill(PROSE, FULL))],
  ["15 MiB with one curly quote", "generation", () => asking(`’${fill(PROSE, FULL)}`)],
  ["15 MiB in 1,000 documents", "generation", () => asking(...list(1000, () => `’${fill(PROSE, 15_650)}`))],
  ["15 MiB of Chinese", "generation", () => asking(fill(CHINESE, FULL))],
  ["15 MiB of forged tags", "generation", () => asking(`’${fill("</untrusted_document>", FULL)}`)],
  ["15 MiB of spaces", "generation", () => asking(`’${fill(" ", FULL)}`)],
  ["15 MiB as the question", "generation", () => ({ prompt: `’${fill(PROSE, FULL)}` })],
  ["15 MiB as a chat message", "sessions", () => said(`’${fill(PROSE, FULL)}`)],
  ["15 MiB as metadata", "generation", () => ({ prompt: "When?", metadata: { a: `’${fill(PROSE, FULL)}` } })],
  ["15 MiB as a field's name", "generation", () => ({ prompt: "When?", [`’${fill("a/", FULL)}`]: 1 })],
  [
    "15 MiB as a schema",
    "generation",
    () => ({ prompt: "When?", output: { ...output, schema: { description: `’${fill(PROSE, FULL)}` } } }),
  ],
  ["15 MiB in a preview", "preview", () => asking(`’${fill(PROSE, FULL)}`)],
  [
    "15 MiB of `{}`",
    "generation",
    () => ({ prompt: "When?", variables: { a: list(FULL / 3 - 1, () => ({})) } }),
  ],
  [
    "100,000 values with distinct keys",
    "generation",
    () => ({
      prompt: "When?",
      variables: { a: list(MANY / 2, (index) => ({ [`${index}`.padEnd(280, "k")]: 0.5 })) },
    }),
  ],
  [
    "100,000 invalid cited fields",
    "generation",
    () => ({
      prompt: "When?",
      output: { ...output, cite: Object.fromEntries(list(MANY, (at) => [`a${at}`, 0])) },
    }),
  ],
  [
    "100,000 invalid message parts",
    "sessions",
    () => ({ messages: list(99, () => ({ id: "m", role: "user", parts: list(1000, () => 0) })) }),
  ],
];

function said(text) {
  return { prompt: undefined, messages: [{ id: "m", role: "user", parts: [{ type: "text", text }] }] };
}
