import { expect, test } from "vitest";
import { deployment, words } from "./rig.ts";

async function withPrompts(definitions) {
  const app = deployment();
  const ids = {};
  for (const [name, definition] of Object.entries(definitions)) {
    ids[name] = (await app.client.prompts.create({ name, ...definition })).id;
    await app.client.labels.set(ids[name], "production", { version: 1 });
  }
  /** What a turn's result and its run say that it ran. */
  async function ran(request) {
    const { id, sessionId, promptRef } = await app.say(request);
    const run = await app.client.runs.get(id);
    expect(run.promptRef).toBe(promptRef);
    return { sessionId, promptId: run.promptId, ref: promptRef?.replace(/\+.*/, "") ?? null };
  }
  return { app, ids, ran };
}

test("a later turn counts under the prompt whose template it ran, and guards that prompt's label", async () => {
  const { app, ids, ran } = await withPrompts({
    tutor: { system: words(2000), template: "Teach {{topic}}." },
    quiz: { template: "Ask {{count}} questions." },
  });
  const { sessionId } = await ran({ promptId: "tutor", variables: { topic: "moss" } });
  const quiz = await ran({ sessionId, promptId: "quiz", variables: { count: "3" } });
  expect(quiz).toMatchObject({ promptId: ids.quiz, ref: "quiz@v1" });
  expect(await ran({ sessionId, message: "Why?" })).toMatchObject({ promptId: ids.tutor, ref: "tutor@v1" });

  const { buckets } = await app.client.usage.get({ groupBy: "promptVersion" });
  expect(buckets.map((each) => `${each.promptName} ${each.requestCount}`).sort()).toEqual([
    "quiz 1",
    "tutor 2",
  ]);
  await app.client.prompts.update(ids.quiz, { template: "Ask some questions." });
  await expect(app.client.labels.set(ids.quiz, "production", { version: 2 })).rejects.toThrow('"count"');
  await app.idle();
  const learned = app.DB.sqlite.prepare("SELECT prompt_id FROM reuse WHERE prompt_id <> ''").all();
  expect(learned.map((row) => row.prompt_id)).toEqual([ids.tutor]);
});

test("a turn that names a prompt with no template reports the version whose text it ran", async () => {
  const { app, ids, ran } = await withPrompts({ support: { system: "Be brief." } });
  const { sessionId } = await ran({ promptId: "support", message: "Hello." });
  await app.client.prompts.update(ids.support, { system: "Be warm." });
  await app.client.labels.set(ids.support, "production", { version: 2 });
  expect((await ran({ sessionId, promptId: "support", message: "And?" })).ref).toBe("support@v1");
  expect(app.lastRequest().system[0].text).toBe("Be brief.");
  expect((await ran({ sessionId, promptId: "support", message: "So?", refresh: true })).ref).toBe(
    "support@v2",
  );
});

test("a plain message after a prompt that was only a template counts under no prompt", async () => {
  const { ran } = await withPrompts({ opener: { template: "Say hello." } });
  const { sessionId } = await ran({ promptId: "opener" });
  expect(await ran({ sessionId, message: "Go on." })).toMatchObject({ promptId: null, ref: null });
});

test("a label does not move to a version that would refuse the later turns of running chats", async () => {
  const { app, ids, ran } = await withPrompts({
    tutor: { system: "Teach {{pupil}}.", template: "{{topic}}" },
    quiz: { template: "Ask a question." },
  });
  const { sessionId } = await ran({ promptId: "tutor", variables: { pupil: "Ana", topic: "moss" } });
  await ran({ sessionId, promptId: "tutor", variables: { topic: "ferns" } });
  await ran({ sessionId, promptId: "quiz" });
  async function breaks(name, edit) {
    const { version } = await app.client.prompts.update(ids[name], edit);
    const moved = await app.client.labels.set(ids[name], "production", { version, dryRun: true });
    return moved.breaks.map((each) => [each.kind, each.name]);
  }
  expect(await breaks("tutor", { system: "Teach {{pupil}} well." })).toEqual([]);
  expect(await breaks("tutor", { system: "Teach.", template: "{{pupil}}: {{topic}}" })).toEqual([
    ["variable_missing", "pupil"],
  ]);
  expect(await breaks("quiz", { system: "Be strict." })).toEqual([["system_added", null]]);
});
