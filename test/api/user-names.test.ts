import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { memoryD1 } from "../support/d1.ts";
import { deployment } from "./chat/rig.ts";

/** The text that a reference runs, or the error's code. */
const run = (client, promptId, body) =>
  client.preview({ promptId, ...body }).then(
    ({ request }) => request.messages[0].content[0].text,
    ({ code }) => code,
  );

function account() {
  const app = deployment();
  const [ann, bob] = ["ann", "bob"].map((id) => app.client.forUser(id));
  /** A prompt of Ann's under any name, as release 0.1.0 could store it. */
  async function annHas(name) {
    const { id } = await ann.prompts.create({ name: "placeholder", template: "Ann's" });
    app.DB.sqlite.prepare("UPDATE prompts SET name = ? WHERE id = ?").run(name, id);
    return id;
  }
  return { ...app, ann, bob, annHas };
}

describe("a user's prompt", () => {
  test.each(["support", "support@production", "support@v1"])(
    "named %s never runs in place of the account's, whichever came first",
    async (name) => {
      const { client, ann, bob } = account();
      const own = await ann.prompts.create({ name, template: "Ann's" });
      expect([await run(ann, name), await run(bob, name), await run(client, name)]).toEqual([
        "Ann's",
        "not_found",
        "not_found",
      ]);
      const { id } = await client.prompts.create({ name: "support", template: "The account's" });
      await client.labels.set(id, "production", { version: 1 });
      for (const caller of [client, ann, bob]) expect(await run(caller, name)).toBe("The account's");
      expect(await run(ann, own.id)).toBe("Ann's");
    },
  );

  test("cannot take a name that the account has or had", async () => {
    const { client, ann } = account();
    const { id } = await client.prompts.create({ name: "triage", template: "The account's" });
    await client.prompts.update(id, { name: "sort" });
    for (const name of ["sort", "sort@staging", "triage", "triage@production"]) {
      await expect(ann.prompts.create({ name, template: "Ann's" }), name).rejects.toMatchObject({
        code: "prompt_name_conflict",
      });
    }
  });

  test("that is already named like an old reference of the account's is not run for it", async () => {
    const { client, ann, annHas } = account();
    const { id, ref } = await client.prompts.create({ name: "triage", template: "The account's" });
    await client.prompts.update(id, { name: "sort" });
    for (const name of [ref, "triage@v1", "triage@production"]) {
      const own = await annHas(name);
      expect([await run(client, name), await run(ann, name), await run(ann, own)], name).toEqual([
        "not_found",
        "not_found",
        "Ann's",
      ]);
    }
  });

  test("is not included in the account's by its name", async () => {
    const { client, ann } = account();
    await ann.prompts.create({ name: "style", system: "Ann's" });
    const including = { name: "letter", template: "Hi", includes: ["style"] };
    await expect(client.prompts.create(including)).rejects.toMatchObject({ code: "not_found" });
    const { id } = await client.prompts.create({ ...including, userId: "ann" });
    expect(await client.prompts.update(id, { includes: ["style@v1"] })).toMatchObject({ version: 1 });
  });

  test("tells another user nothing by its name, also once it is deleted", async () => {
    const { client, ann, bob } = account();
    const hers = await ann.prompts.create({ name: "notes", template: "Ann's", version: 7 });
    const his = await bob.prompts.create({ name: "notes", template: "Bob's" });
    for (let warm = 0; warm < 2; warm++) {
      expect([await run(ann, "notes"), await run(bob, "notes")]).toEqual(["Ann's", "Bob's"]);
      expect(await run(client, "notes", { userId: "bob" })).toBe("Bob's");
    }
    await ann.prompts.delete(hers.id);
    await bob.prompts.delete(his.id);
    const again = (caller) => caller.prompts.create({ name: "notes", template: "Again" });
    await client.forUser("cy").prompts.check({ name: "notes", template: "Hi", version: 1 });
    const made = [await again(ann), await again(bob), await again(client.forUser("cy")), await again(client)];
    expect(made.map(({ version }) => version)).toEqual([8, 2, 1, 1]);
  });

  test("filters that user's runs by its name", async () => {
    const { ann, bob, idle } = account();
    for (const { prompts } of [ann, bob]) await prompts.create({ name: "notes", template: "Hi" });
    await bob.generate({ promptId: "notes" });
    await idle();
    expect((await bob.runs.list({ promptId: "notes" })).data).toHaveLength(1);
  });
});

test("a fingerprint is checked although a prompt has the whole reference as its name", async () => {
  const { client } = account();
  await client.prompts.create({ name: "triage", template: "Real" });
  const name = "triage@v1+1c46436f";
  await client.prompts.create({ name, template: "Other" });
  expect([await run(client, name), await run(client, `${name}@v1`)]).toEqual([
    "prompt_fingerprint_mismatch",
    "Other",
  ]);
});

test("an upgrade gives each former name to the user who had it, and keeps every prompt's place", () => {
  const dump = `${readFileSync(new URL("../released/v1/d1.sql", import.meta.url), "utf8")}
    INSERT INTO former_names SELECT account_id, 'renamed', 1, id, 0 FROM prompts WHERE user_id = 'ada';
    INSERT INTO former_names SELECT account_id, 'shared', 3, id, 2 FROM prompts WHERE user_id = 'ada';
    INSERT INTO former_names VALUES ('ten_x', 'deleted', 1, 'prompt_x', 0);
    INSERT INTO audit VALUES (NULL, 'ten_x', 'admin', 'bob', 'prompt.delete', 'prompt_x', '{}', 0);
    CREATE TEMP TABLE places AS SELECT rowid AS seq, id FROM prompts;`;
  const { sqlite } = memoryD1({ dump, applied: 4 });
  const rows = (sql) => sqlite.prepare(sql).all();
  const owners = rows("SELECT name, user_id FROM former_names").map(Object.values);
  expect(Object.fromEntries(owners)).toMatchObject({
    renamed: "ada",
    deleted: "bob",
    shared: "",
    retired: "",
  });
  expect(rows("SELECT seq, id FROM prompts ORDER BY seq")).toEqual(rows("SELECT * FROM places ORDER BY seq"));
  expect(rows("PRAGMA foreign_key_check")).toEqual([]);
});

test("users share the isolate's copy of an account's prompt", async () => {
  const { client, ann, bob, DB } = account();
  await client.prompts.create({ name: "support", template: "The account's" });
  await run(ann, "support");
  const { calls } = DB;
  expect([await run(bob, "support"), DB.calls]).toEqual(["The account's", calls]);
});

test.each(["u2", ""])("a turn for the user %j is refused on another's session", async (userId) => {
  const app = deployment();
  const { sessionId } = await app.say({ message: "My secret.", userId: "u1" });
  await expect(app.say({ sessionId, message: "What was it?", userId })).rejects.toMatchObject({
    code: "not_found",
  });
  expect(app.simulator.received).toBe(1);
  await app.say({ sessionId, message: "And?", userId: "u1" });
});
