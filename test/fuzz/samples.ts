export const CONTRACT =
  "Supply Agreement between Harbour Ltd and Zoë Müller GmbH, effective 3 March 2027. The total fee is " +
  "USD 1,250,000.50 (€1.150.000,00). Either party may end it on thirty (30) days' notice, or by 04/05/2028.";

export const SIMPLE_TEMPLATES = ["Tell me about {{topic}}.", 'Fixed line.\n{"about": {{ topic }}}'];

export const JINJA_TEMPLATES = [
  "{% if topic is string %}{{ topic | upper | truncate(20) }}{% else %}{{ topic | tojson }}{% endif %}",
  "{% for item in topic %}{{ loop.index }}. {{ item }}{% if not loop.last %}, {% endif %}{% else %}none{% endfor %}",
  "{# note #}{% set n = topic | length %}{{ n * 2 // 3 }} {{ topic[0] }} {{ topic[1:] | join('-') }} {% raw %}{{ x }}{% endraw %}",
];

const text = { type: ["string", "null"] };
const object = (properties, more) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});

export const OUTPUTS = [
  {
    schema: object({
      total: { type: ["number", "null"], minimum: 0, multipleOf: 0.01 },
      effectiveDate: { ...text, format: "date" },
      parties: { type: "array", items: object({ name: text }), maxItems: 5, uniqueItems: true },
    }),
    rules: [
      { rule: "total == null || total >= 0", message: "Not negative.", path: "total" },
      {
        rule: 'parties.all(p, p.name == null || p.name.matches("^[A-Z]")) && size(parties) < 9',
        message: "Names.",
      },
    ],
    cite: { total: { match: "number" }, effectiveDate: {}, "parties[].name": { minLength: 3 } },
  },
  {
    schema: object(
      { title: { ...text, pattern: "^.+$", maxLength: 80 }, part: { $ref: "#/$defs/Part" } },
      {
        $defs: {
          Part: object({
            kind: { enum: ["a", "b"] },
            parts: { type: "array", items: { $ref: "#/$defs/Part" } },
          }),
        },
      },
    ),
    cite: ["title"],
  },
  {
    schema: {
      type: "object",
      properties: {
        pay: {
          oneOf: [
            object({ by: { const: "card" } }),
            object({ by: { const: "cash" }, coins: { type: "integer" } }),
          ],
        },
        pair: { type: "array", prefixItems: [{ type: "boolean" }, { allOf: [text, { minLength: 1 }] }] },
      },
      patternProperties: { "^x-": { not: { type: "null" } } },
      dependentRequired: { pair: ["pay"] },
    },
  },
].map((output) => ({ type: "object", ...output }));

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** A chat part whose header says this width, padded to this size. */
export function pngPart({ side = 1, base64Length = 100 } = {}) {
  const bytes = Buffer.alloc(Math.ceil(base64Length / 4) * 3);
  Buffer.from(PIXEL, "base64").copy(bytes);
  bytes.writeUInt32BE(side, 16);
  return { type: "file", mediaType: "image/png", url: `data:image/png;base64,${bytes.toString("base64")}` };
}

export const said = (id, text) => ({ message: { id, role: "user", parts: [{ type: "text", text }] } });

const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString();

const range = { from: day(-1).slice(0, 10), to: day(0).slice(0, 10) };

/** Fields that are accepted only beside others, with those others. */
export const COMPANIONS = {
  question: { promptId: "style" },
  variables: { promptId: "topic" },
  promptVersion: { promptId: "topic" },
  minScore: { score: "word1" },
  maxScore: { score: "word1" },
  metadataKey: { groupBy: "metadata", metadataValue: "night" },
  metadataValue: { metadataKey: "job" },
  from: range,
  to: range,
  untrusted: { template: SIMPLE_TEMPLATES[0] },
  constant: { template: SIMPLE_TEMPLATES[0] },
};

/** For fields whose schema says less than a working value needs, by field name. */
export const SAMPLES = {
  template: [...SIMPLE_TEMPLATES, ...JINJA_TEMPLATES],
  system: ["Be brief.", "You know {{topic}} well."],
  messages: [
    [
      { role: "user", text: "2+2?" },
      { role: "assistant", text: "4" },
    ],
    [said("c", "Go on.").message],
  ],
  history: [
    [
      { role: "user", content: "2+2?" },
      { role: "assistant", text: "4" },
    ],
  ],
  "idempotency-key": ["5f0c1b1e-6f0a-4c57-9d0e-2b1a7c3e9f41", "0d9e7c52-3a41-4b8f-8c16-7e5d2f9a0b63"],
  latency: ["true"],
  fallback: ["true", "false"],
  preamble: [{ promptId: "style" }],
  "preamble-metadata": ['{"job":"night"}'],
  documents: [[{ text: CONTRACT }], [{ data: PIXEL, mediaType: "image/png" }]],
  fallbackModels: [["claude-haiku-5-5"]],
  variables: [{ topic: "tides" }, { topic: ["a", "b"] }],
  untrusted: [["topic"]],
  constant: [["topic"]],
  includes: [["style"], ["style@v1"]],
  output: [...OUTPUTS, { type: "text" }],
  inputSchema: [object({ city: text })],
  model: ["claude-haiku-5-5", "claude-sonnet-4-6", "no-such-model"],
  name: ["lookup", "topic", "style", "terms", "other"],
  label: ["production", "staging"],
  promptId: ["topic", "topic@v1", "topic@production", "style", "terms"],
  ref: ["topic", "topic@v2", "topic@production", "style@v1+00000000"],
  text: [CONTRACT, "Please use lookup."],
  prompt: ["Hello", "Please use lookup."],
  userId: ["ann", "bo"],
  maxTokens: [1, 500, 64_000],
  window: [300, 20_000],
  mediaType: ["image/png"],
  url: [pngPart().url],
  webhookUrl: ["http://127.0.0.1/never-called"],
  from: [day(-1), day(-1).slice(0, 10)],
  to: [day(1), day(1).slice(0, 10)],
};
