import * as fc from "fast-check";
import { expect, it } from "vitest";
import { OPUS, prose, SONNET, startRoute } from "./rig.ts";

// Bodies are built as text, so that they can hold what a parser would lose. An object is a list of [key, value] pairs.
const object = (pairs) => ({ pairs: pairs.filter(([, value]) => value !== undefined) });
const quoted = (text) => JSON.stringify(text);
const shuffled = (fields) =>
  fc.record(fields).chain((chosen) => {
    const pairs = Object.entries(chosen);
    return fc.shuffledSubarray(pairs, { minLength: pairs.length }).map(object);
  });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const string = fc.oneof(
  fc.string({ unit: "grapheme", minLength: 1 }).map((text) => quoted(`x${text}`)),
  fc.constantFrom('"\\u00e9\\/\\ud83d\\ude00"', '"ends in \\\\"', '"\\"cache_control\\": {}}]"'),
  fc.nat(3).map((n) => quoted(prose(n, 60))),
);
const { anything } = fc.letrec((tie) => ({
  anything: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("1.10", "2512292042121000001", "-0", "1E+400", "true", "null"),
    string,
    fc.array(tie("anything"), { maxLength: 3 }),
    fc
      .array(fc.tuple(fc.constantFrom("2024", "2023", "__proto__", "é", "b"), tie("anything")), {
        maxLength: 4,
      })
      .map(object),
  ),
}));
const marker = maybe(
  fc.constantFrom(
    object([["type", '"ephemeral"']]),
    object([
      ["type", '"ephemeral"'],
      ["ttl", '"1h"'],
    ]),
  ),
);
const block = (type, fields) =>
  shuffled({ type: fc.constant(quoted(type)), ...fields, novel: maybe(anything), cache_control: marker });
const textBlock = block("text", { text: string });
const content = fc.oneof(
  string,
  fc.array(
    fc.oneof(
      textBlock,
      block("tool_use", { input: anything }),
      block("tool_result", { content: fc.oneof(string, fc.array(textBlock, { maxLength: 2 })) }),
      block("hologram", { beams: anything }),
    ),
    { maxLength: 3 },
  ),
);
const body = shuffled({
  model: fc.constant(quoted(SONNET)),
  max_tokens: fc.constant("100"),
  tools: maybe(
    fc.array(shuffled({ description: string, input_schema: anything, cache_control: marker }), {
      maxLength: 2,
    }),
  ),
  system: maybe(fc.oneof(string, fc.array(textBlock, { maxLength: 3 }))),
  messages: fc.array(shuffled({ role: fc.constantFrom('"user"', '"assistant"'), content }), { maxLength: 5 }),
  novel: maybe(anything),
  cache_control: marker,
  preamble: maybe(fc.constant('{"promptId":"house"}')),
});

function write(value, gap) {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return `[${gap}${value.map((item) => write(item, gap)).join(`,${gap}`)}${gap}]`;
  return `{${gap}${value.pairs.map(([key, item]) => `${quoted(key)}${gap}:${gap}${write(item, gap)}`).join(`${gap},`)}${gap}}`;
}

/** Back to pairs and source text, by a reader that shares nothing with the route's. */
function read(text) {
  JSON.parse(text);
  const tokens = text.match(/"(?:[^"\\]|\\.)*"|[[\]{}]|[^\s,:[\]{}"]+/g).values();
  const until = (end) => {
    const values = [];
    for (let token = tokens.next().value; token !== end; token = tokens.next().value)
      values.push(valueAt(token));
    return values;
  };
  const pairUp = (values) => values.flatMap((key, at) => (at % 2 ? [] : [[JSON.parse(key), values[at + 1]]]));
  const valueAt = (token) =>
    token === "[" ? until("]") : token === "{" ? object(pairUp(until("}"))) : token;
  return valueAt(tokens.next().value);
}

/** Without markers, and with a lone text block as the string that it stands for. */
function unmarked(value) {
  if (typeof value === "string") return value;
  if (!Array.isArray(value))
    return object(
      value.pairs.flatMap(([key, item]) => (key === "cache_control" ? [] : [[key, unmarked(item)]])),
    );
  const items = value.map(unmarked);
  const [type, text, ...others] = (items.length === 1 && items[0].pairs) || [];
  return type?.[1] === '"text"' && text?.[0] === "text" && others.length === 0 ? text[1] : items;
}

const get = (value, key) => value.pairs.find(([name]) => name === key)?.[1];
const without = (value, ...keys) => object(value.pairs.filter(([key]) => !keys.includes(key)));
const asBlocks = (system = []) =>
  (typeof system === "string"
    ? [
        object([
          ["type", '"text"'],
          ["text", system],
        ]),
      ]
    : system
  ).map(unmarked);

it("any body differs at the provider only by its markers, its tag, preamble and a fallback's model", async () => {
  let overloaded = false;
  const route = startRoute({
    answer: ({ text }) =>
      overloaded && JSON.parse(text).model === SONNET
        ? Response.json({}, { status: 529 })
        : Response.json({ content: [], stop_reason: "end_turn", usage: {} }),
  });
  const accounts = [{ client: route.client }, await route.newAccount(["messages", "write"])];
  for (const { client } of accounts) {
    await client.prompts.create({ name: "house", system: "House style." });
    await client.agents.update("default", { fallbackModels: [OPUS] });
  }
  let replanned = 0;

  const conditions = fc.record({
    gap: fc.constantFrom("", " ", "\r\n\t"),
    tagged: fc.boolean(),
    keep: fc.boolean(),
    outage: fc.boolean(),
  });
  const property = fc.asyncProperty(body, conditions, async (original, { gap, tagged, keep, outage }) => {
    overloaded = outage;
    const text = write(original, gap);
    const headers = keep ? { "preamble-cache": "keep" } : {};
    expect((await route.post(text, { key: accounts[Number(tagged)].key, headers })).status).toBe(200);
    const arrivedText = route.sent.at(-1).text;
    const arrived = read(arrivedText);
    const added = Number(tagged) + Number(get(original, "preamble") !== undefined);

    expect(outage ? [quoted(OPUS)] : [quoted(SONNET), quoted(OPUS)]).toContain(get(arrived, "model"));
    if (keep && added === 0) expect(arrivedText.replace(OPUS, SONNET)).toBe(text);
    expect(asBlocks(get(arrived, "system")).slice(added)).toEqual(asBlocks(get(original, "system")));
    expect(unmarked(without(arrived, "model", "system"))).toEqual(
      unmarked(without(original, "model", "system", "preamble")),
    );
    const markers = arrivedText.match(/[^\\]"cache_control"/g)?.length ?? 0;
    if (!keep) expect(markers).toBeLessThanOrEqual(4);
    if (!keep && markers > 0) replanned++;
  });
  await fc.assert(property, { seed: 14, numRuns: 400 });
  expect(replanned).toBeGreaterThan(50);
});
