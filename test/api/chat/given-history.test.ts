import { expect, it } from "vitest";
import { failure } from "../../core/prompts/support.ts";
import { deployment, user, words } from "./rig.ts";

const history = [
  { role: "assistant", text: "Welcome." },
  { role: "user", content: "I am Ann." },
  { id: "a1", role: "assistant", parts: [{ type: "step-start" }, { type: "text", text: "Hello, Ann." }] },
];
const said = ["Welcome.", "I am Ann.", "Hello, Ann."];
const sentTexts = (request) =>
  request.messages.flatMap(({ content }) => content.flatMap(({ text }) => text ?? []));

it("starts a session from history, which later turns, the transcript and an export all have", async () => {
  const d = deployment();
  d.simulator.script("Ann.", "Yes.");
  const first = { history, messages: [user("Who?")], idempotencyKey: "k" };
  const { sessionId } = await d.say(first);
  expect((await d.say(first)).replayed).toBe(true);
  await d.settle();
  await d.say({ sessionId, messages: [user("Sure?")] }, d.isolate());
  expect(sentTexts(d.lastRequest())).toEqual([...said, "Who?", "Ann.", "Sure?"]);
  expect(
    d
      .lastRequest()
      .messages.slice(0, 3)
      .map(({ role }) => role),
  ).toEqual(["assistant", "user", "assistant"]);

  const copy = deployment();
  await copy.client.transfer.import((await Array.fromAsync(d.client.transfer.export())).join(""));
  expect(await copy.texts(sessionId)).toEqual([...said, "Who?", "Ann.", "Sure?", "Yes."]);
  expect((await failure(d.say({ sessionId, history, messages: [user("x")] }))).param).toBe("/history");
});

it("keeps the history when the first answer is regenerated", async () => {
  const d = deployment();
  d.simulator.script("One.", "Two.");
  const { sessionId } = await d.say({ history, messages: [user("Who?")] });
  await d.say({ sessionId, messages: [user("Who?")], trigger: "regenerate-message" });
  expect(await d.texts(sessionId)).toEqual([...said, "Who?", "Two."]);
});

it("leaves out the oldest of a long history, and keeps all of it in the transcript", async () => {
  const d = deployment();
  const long = Array.from({ length: 400 }, (_, n) => ({
    role: n % 2 ? "assistant" : "user",
    text: words(20, `${n}`),
  }));
  const small = { budget: { window: 5000 }, maxTokens: 100 };
  const { sessionId, turnsLeftOut } = await d.say({ history: long, messages: [user("Go")], ...small });
  expect(turnsLeftOut).toBeGreaterThan(100);
  await d.say({ sessionId, messages: [user("On")], ...small });
  expect(sentTexts(d.lastRequest())[0]).toBe(long[2 * turnsLeftOut].text);
  expect(await d.texts(sessionId)).toHaveLength(404);
});

it.each([
  [[{ role: "user", text: "Hi" }], /ends with an answer/],
  [[{ role: "system", text: "Hi" }], /System text belongs/],
  [[{ role: "assistant", text: " " }], /blank/],
  [[{ role: "assistant", parts: [{ type: "tool-find" }] }], /only text/],
])("refuses history that it cannot keep: %#", async (history, message) => {
  expect((await failure(deployment().say({ history, messages: [user("x")] }))).message).toMatch(message);
});
