import { beforeAll, expect } from "vitest";
import { ask, prose, startRoute } from "../api/messages/rig.ts";
import { PIXEL, pdf } from "../support/files.ts";
import { mutateValue, repeatedly, spoilt, toJson, words } from "./mutate.ts";
import { fuzz, refused, withoutLoggedErrors } from "./parser.ts";
import { SAMPLES } from "./samples.ts";

const text = (text, more) => ({ type: "text", text, ...more });
const file = (type, { data, mediaType }) => ({
  type,
  source: { type: "base64", media_type: mediaType, data },
});
const BODY = ask({
  system: [text(prose("Rules", 90), { cache_control: { type: "ephemeral", ttl: "1h" } })],
  tools: [{ name: "lookup", input_schema: SAMPLES.inputSchema[0] }],
  messages: [
    { role: "user", content: [file("image", PIXEL), file("document", pdf(["One."])), text("Where?")] },
    {
      role: "assistant",
      content: [{ type: "tool_use", id: "toolu_1", name: "lookup", input: { city: "Oslo" } }],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "toolu_1", content: [text("Here.")] }] },
  ],
  metadata: { user_id: "ann" },
  stream: false,
  preamble: { promptId: "house", variables: { topic: "tides" } },
});
const BATCH = { requests: [BODY, ask()].map((params, at) => ({ custom_id: `r${at}`, params })) };
const PUNCTUATION = [...words('{ } [ ] , : " \\ \\u null "model": "messages": "params": "type": \n \0'), " "];

/** The long texts would take nearly every edit to the bytes, so they are put back afterwards. */
function spoiltJson(roll, value) {
  if (roll.chance(0.7)) return toJson(repeatedly(roll, 3, value, mutateValue));
  const long = [];
  const short = JSON.stringify(value).replace(/[\w .+/=]{80,}/g, (text) => `<${long.push(text) - 1}>`);
  return spoilt(roll, short, PUNCTUATION).replace(/<(\d)>/g, (whole, at) => long[at] ?? whole);
}

function isJson(text) {
  try {
    JSON.parse(text.replace(/^\uFEFF/, ""));
    return true;
  } catch {
    return false;
  }
}

let route;
let keys;

beforeAll(async () => {
  route = startRoute();
  const { id: accountId, client, key } = await route.newAccount(["messages", "write"]);
  await client.prompts.create({ name: "house", system: "You know {{topic}} well." });
  const limited = await route.client.keys.create({
    name: "Limited",
    accountId,
    scopes: ["messages"],
    monthlyLimitUsd: 1e6,
  });
  keys = [key, limited.key];
});

for (const [path, body, runs] of [
  ["/v1/messages", BODY, 300],
  [
    "/v1/messages/count_tokens",
    { ...BODY, max_tokens: undefined, stream: undefined, metadata: undefined },
    100,
  ],
  ["/v1/messages/batches", BATCH, 150],
]) {
  fuzz(
    `a spoilt body for ${path} is passed on or refused, and no edit of ours breaks its JSON`,
    runs,
    (roll) => ({ account: roll.between(0, 1), json: spoiltJson(roll, body) }),
    async ({ account, json }) => {
      route.sent.length = 0;
      const [response, answer] = await withoutLoggedErrors(async () => {
        const response = await route.post(json, { path, key: keys[account] });
        return [response, await response.text().finally(route.idle)];
      });
      expect(response.status, answer).toBeLessThan(500);
      if (isJson(json)) expect(route.sent.filter(({ text }) => text && !isJson(text))).toEqual([]);
      if (response.ok) return;
      expect(JSON.parse(answer)).toMatchObject({ type: "error", error: { message: expect.any(String) } });
      throw refused();
    },
  );
}
