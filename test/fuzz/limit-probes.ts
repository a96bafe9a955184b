import { entry, insert } from "../store/ledger/fixtures.ts";
import { pngPart } from "./samples.ts";

const MEBIBYTE = 2 ** 20;
const list = (count, make = () => 0) => Array.from({ length: count }, (_, index) => make(index));
const named = (count, value) => Object.fromEntries(list(count, (index) => [`f${index}`, value]));
const text = (length) => "a".repeat(length);
const nest = (depth, inner, wrap) => list(depth).reduce(wrap, inner);
const tools = (count, description) =>
  list(count, (at) => ({ name: `t${at}`, description, inputSchema: { type: "object" } }));

const preview = (body) => ["POST", "/v1/agents/default/preview", { prompt: "Hello", ...body }];
const save = (body) => ["POST", "/v1/prompts", { name: "p", system: "Hello", ...body }];
const jinja = (template) => save({ syntax: "jinja", template });
const output = (properties, more, root) =>
  preview({ output: { type: "object", schema: { type: "object", properties, ...root }, ...more } });
const rules = (...texts) =>
  output(
    { a: { type: "integer" } },
    { rules: texts.map((rule) => ({ rule, message: "No." })) },
    { required: ["a"] },
  );
const chat = (body) => ["POST", "/v1/agents/default/sessions", body];
const message = (parts, id = "m") => ({ id, role: "user", parts });
const hello = { type: "text", text: "Hello" };

const images = (parts) => chat({ message: message(parts) });

/** A chain of `length` definitions, each of which applies the next `width` times. */
function references(length, width) {
  const link = (at) => ({ allOf: list(width, () => ({ $ref: `#/$defs/f${at + 1}` })) });
  const $defs = Object.fromEntries(
    list(length + 1, (at) => [`f${at}`, at < length ? link(at) : { type: "string" }]),
  );
  return output({ a: { $ref: "#/$defs/f0" } }, {}, { $defs });
}

async function render(call, template, variables) {
  await call(...jinja(template));
  return ["POST", "/v1/agents/default/preview", { promptId: "p", variables }];
}

async function label(call, name, body) {
  const { id } = (await call(...save())).body;
  return ["PUT", `/v1/prompts/${id}/labels/${name}`, { version: 1, ...body }];
}

/** Stores a run, and returns what builds a request to score it. */
async function scorer({ env }) {
  const run = entry({ accountId: "ten_0000000000000000", startedAt: Date.now() });
  await insert(env.DB, [run]);
  return (body) => ["POST", `/v1/runs/${run.id}/scores`, { name: "ok", value: 1, ...body }];
}

/** `probe(n, call, app)` gives the request that uses `n` of the limit. */
export const EXACT = {
  "Body, in MiB": (n) => [
    "POST",
    "/v1/prompts/check",
    '{"system":"Hello"}'.padEnd(Math.min(n * MEBIBYTE, 15 * MEBIBYTE + 1)),
  ],
  "JSON values in a body": (n) => preview({ metadata: { a: list(n - 3) } }),
  "Levels of nesting": (n) => preview({ metadata: nest(n, 1, (a) => ({ a })) }),
  "Metadata, in KiB": (n) => preview({ metadata: { a: text(n * 1024 - '{"a":""}'.length) } }),
  "Scores on a run": async (n, call, app) => {
    const score = await scorer(app);
    for (let made = 1; made < n; made++) await call(...score({ name: `s${made}` }));
    return score();
  },
  "Characters in a score's name": async (n, _, app) => (await scorer(app))({ name: text(n) }),
  "Characters in a score's comment": async (n, _, app) => (await scorer(app))({ comment: text(n) }),
  "Characters in a judge's rubric": async (n, call) => {
    const { body } = await call(...save({}));
    return ["PUT", `/v1/prompts/${body.id}/judge`, { rubric: text(n) }];
  },
  "Runs behind usage": async (n, _, app) => {
    await scorer(app);
    app.env.DB.sqlite.prepare("UPDATE usage_daily SET runs = ?").run(n);
    return ["GET", "/v1/usage?groupBy=key"];
  },
  "Characters in a user id": (n) => preview({ userId: text(n) }),
  "Characters in the name of an agent": (n) => ["POST", "/v1/agents", { name: text(n) }],
  "Wrong keys a minute": async (n, call) => {
    const guess = ["GET", "/v1/models", undefined, { key: "wrong" }];
    for (let guesses = 1; guesses < n; guesses++) await call(...guess);
    return guess;
  },
  Documents: (n) => preview({ documents: list(n, () => ({ text: "a" })) }),
  "Characters in a document's id": (n) => preview({ documents: [{ id: text(n), text: "a" }] }),
  "Characters in a rendered text": (n, call) => render(call, "{{ a }}", { a: "a".padEnd(n) }),
  "Prompts in an account": async (n, call) => {
    for (let made = 1; made < n; made++) await call(...save({ name: `p${made}` }));
    return save();
  },
  "Characters in a prompt's name": (n) => save({ name: text(n) }),
  "Characters in a template": (n) => save({ template: text(n) }),
  "Characters in each of system text": (n) => save({ system: text(n) }),
  "Variables in a prompt": (n) => save({ template: list(n, (at) => `{{v${at}}}`).join() }),
  Includes: async (n, call) => {
    const includes = list(n, (at) => `p${at}`);
    for (const name of includes) await call(...save({ name }));
    return save({ includes });
  },
  Examples: (n) => save({ examples: list(n, () => ({ input: "a", output: "b" })) }),
  Tools: (n) => save({ tools: tools(n) }),
  "Levels of Jinja blocks": (n) => jinja(nest(n, "a", (inner) => `{% if a %}${inner}{% endif %}`)),
  "Names that a Jinja text sets": (n) => jinja(`${list(n, (at) => `{% set v${at} = 1 %}`).join("")}a`),
  "Labels on a prompt": async (n, call) => {
    const [method, path, body] = await label(call, "l");
    for (let made = 1; made < n; made++) await call(method, path + made, body);
    return [method, path, body];
  },
  "Characters in a label's name": (n, call) => label(call, text(n)),
  "Variables that a label ignores": (n, call) =>
    label(call, "l", { ignoreVariables: list(n, (at) => `v${at}`) }),
  "Characters in a pattern": (n) => output({ a: { type: "string", pattern: text(n) } }),
  Rules: (n) => rules(...list(n, (at) => `a > ${at}`)),
  "Characters in a rule": (n) => rules("a > 0".padEnd(n)),
  "Cited fields": (n) => output(named(n, { type: ["string", "null"] }), { cite: named(n, {}) }),
  Attempts: (n) => output({ a: { type: "string" } }, { maxAttempts: n }),
  "Messages in a turn": (n) => chat({ messages: list(n, (at) => message([hello], `m${at}`)) }),
  "A message's metadata": (n) => chat({ message: { ...message([hello]), metadata: text(n * 1024 - 2) } }),
  "Parts in a user's message": (n) => chat({ message: message(list(n, () => hello)) }),
  "Tool results in a turn": (n) =>
    chat({ toolResults: list(n, (at) => ({ toolCallId: `t${at}`, output: 1 })) }),
  "An image, in MiB": (n) => images([pngPart({ base64Length: n * MEBIBYTE })]),
  "A turn's images": (n) => images(list(n, () => pngPart({ base64Length: MEBIBYTE }))),
  "Pixels on an image's side": (n) => images([pngPart({ side: n })]),
  "Images in a turn": (n) => images(list(n, () => pngPart())),
  "Images in a turn, if": (n) => images(list(n, () => pngPart({ side: 2001 }))),
  "Records in a page": (n) => ["GET", `/v1/prompts?limit=${n}`],
  "Sessions or messages": (n) => ["GET", `/v1/agents/default/sessions?limit=${n}`],
  "Days between the dates": (n) => [
    "GET",
    `/v1/usage?from=2027-01-01&to=${new Date(Date.UTC(2027, 0, 1 + n)).toISOString().slice(0, 10)}`,
  ],
  "The body of an import": (n) => [
    "POST",
    "/v1/import?line=2",
    " ".repeat(n * MEBIBYTE),
    { headers: { "content-type": "application/x-ndjson" } },
  ],
  "JSON values in a line": (n) => [
    "POST",
    "/v1/import?line=2",
    JSON.stringify({ a: list(n - 1) }),
    { headers: { "content-type": "application/x-ndjson" } },
  ],
};

/** For limits on sums that include some overhead. These are tried at half, and at a fifth over. */
export const APPROXIMATE = {
  "Steps of Jinja": (n, call) =>
    render(call, "a{% for x in a %}{% for y in a %}{% endfor %}{% endfor %}", {
      a: list(Math.sqrt(n / 2) | 0),
    }),
  "Characters in the message": (n) => preview({ documents: [{ text: "a".padEnd(n) }] }),
  "Characters in a turn": (n) => chat({ message: message([hello]), documents: [{ text: "a".padEnd(n) }] }),
  "Bytes in a stored version": (n) => save({ tools: tools(10, text(n / 10)) }),
  "Tokens in a Jinja tag": (n) => jinja(`{{ [${list(n / 2)}] | length }}`),
  "Characters in `output`": (n) => output({ a: { type: "string", description: text(n) } }),
  Subschemas: (n) => output(named(n, { type: "null" })),
  "References in a chain": (n) => references(n / 2, 1),
  "Subschemas that references apply": (n) => references(2, Math.sqrt(n / 2) | 0),
  "Characters in all patterns": (n) =>
    output(
      Object.fromEntries(
        list(n / 500, (at) => [`f${at}`, { type: "string", pattern: `${at % 10}{${500 - at}}` }]),
      ),
    ),
  "Characters that all patterns' ranges span": (n) =>
    output({ a: { type: "string", pattern: `(?i)${"[B-\\u{186e2}]".repeat(n / 100_000)}` } }),
  "Levels of operations in a rule": (n) => rules(`${list(n, () => "a").join(" + ")} > 0`),
};
