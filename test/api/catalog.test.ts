import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { CORPUS, readCorpus } from "../support/corpus.ts";
import { startServer } from "../support/server.ts";

let server;
let account;
let client;
const call = (method, path, body, headers) => server.call(method, path, body, { key: account.key, headers });
const codeOf = (promise) => promise.then(() => "no error").catch((error) => error.code);
const sentText = async (promptId, variables) => {
  const { request } = await client.preview({ promptId, variables });
  return request.messages[0].content.map((block) => block.text).join("");
};

beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.close());
beforeEach(async () => {
  account = await server.newAccount();
  client = account.client;
});

describe("prompts", () => {
  it("stores a trimmed template and lists its variables by first appearance", async () => {
    const { status, body } = await call("POST", "/v1/prompts", {
      name: " Release summary ",
      template: " Summarize {{ version }} for {{ audience }}, {{version}}.\n",
    });
    expect(status).toBe(201);
    expect(body).toMatchObject({
      id: expect.stringMatching(/^prompt_[0-9A-Za-z]{16}$/),
      tenantId: account.id,
      agentId: null,
      name: "Release summary",
      template: "Summarize {{ version }} for {{ audience }}, {{version}}.",
      variables: ["version", "audience"],
      userId: "",
      metadata: {},
      version: 1,
    });
    expect(body).toMatchObject(await client.prompts.get(body.id));
  });

  it("makes a version for an edit, none for a no-op, and keeps the old text reachable", async () => {
    const first = await client.prompts.create({ name: "greet", template: "Hello" });
    const second = await client.prompts.update(first.id, { template: "Goodbye" });
    const same = await client.prompts.update(first.id, { template: " Goodbye ", metadata: { a: 1 } });
    expect([second.version, same.version, same.metadata]).toEqual([2, 2, { a: 1 }]);
    expect((await client.prompts.versions.list(first.id)).data.map(({ ref }) => ref)).toEqual([
      second.ref,
      first.ref,
    ]);
    for (const ref of ["greet@v1", first.ref, `${first.id}@v1`]) expect(await sentText(ref)).toBe("Hello");
    for (const ref of ["greet", first.id, "greet@v2"]) expect(await sentText(ref)).toBe("Goodbye");
    expect(await codeOf(sentText(`greet@v1+${second.fingerprint}`))).toBe("prompt_fingerprint_mismatch");
    expect(await codeOf(sentText("greet@v3"))).toBe("not_found");
    expect(await codeOf(sentText("greet@staging"))).toBe("not_found");
  });

  it("removes a field that an edit sets to null", async () => {
    const { id } = await client.prompts.create({ name: "a", system: "Rules.", template: "Go", maxTokens: 5 });
    const edited = await client.prompts.update(id, { template: null, maxTokens: null });
    expect(edited).toMatchObject({ system: "Rules.", template: null });
    expect(edited).not.toHaveProperty("maxTokens");
  });

  it("lets an exact name win over a name and a version", async () => {
    await client.prompts.create({ name: "mail", template: "short" });
    await client.prompts.create({ name: "mail@v1", template: "long" });
    expect([await sentText("mail@v1"), await sentText("mail@v1@v1")]).toEqual(["long", "long"]);
  });

  it("continues the numbering of a reused name, and never serves the deleted text", async () => {
    const old = await client.prompts.create({ name: "note", template: "old" });
    await client.prompts.update(old.id, { template: "older" });
    expect(await sentText("note")).toBe("older");
    expect((await call("DELETE", `/v1/prompts/${old.id}`)).status).toBe(204);
    expect(await codeOf(sentText("note"))).toBe("not_found");

    expect((await client.prompts.create({ name: "note", template: "new" })).version).toBe(3);
    expect(await sentText("note")).toBe("new");
    expect(await codeOf(sentText("note@v1"))).toBe("not_found");
    const left = await server.env.DB.prepare("SELECT 1 FROM prompt_versions WHERE prompt_id = ?")
      .bind(old.id)
      .all();
    expect(left.results).toEqual([]);
  });

  it("does not let a rename give an old reference new text", async () => {
    await client.prompts.delete((await client.prompts.create({ name: "a", template: "gone" })).id);
    const other = await client.prompts.create({ name: "b", template: "other" });
    expect((await client.prompts.update(other.id, { name: "a" })).version).toBe(2);
    expect(await codeOf(sentText("a@v1"))).toBe("not_found");
    await client.prompts.update(other.id, { name: "b" });
    expect(await sentText("b@v1")).toBe("other");
  });

  it("keeps an include's text as it was when it was saved", async () => {
    const style = await client.prompts.create({ name: "style", system: "Be brief." });
    const user = await client.prompts.create({ name: "user", includes: ["style"], template: "Go" });
    expect(user.includes).toEqual([style.ref]);
    await client.prompts.delete(style.id);
    await client.prompts.update(user.id, { template: "Go on" });
    const { request } = await client.preview({ promptId: "user" });
    expect(request.system.at(-1).text).toBe("Be brief.");
  });

  it("gives one of ten simultaneous creates the name", async () => {
    const replies = await Promise.all(
      Array.from({ length: 10 }, () => call("POST", "/v1/prompts", { name: "same", template: "x" })),
    );
    const outcomes = replies.map(({ status, body }) => body.error?.code ?? status).sort();
    expect(outcomes).toEqual([201, ...Array(9).fill("prompt_name_conflict")]);
  });

  it("stops at 100 prompts when 110 are created at once, and pages through them", async () => {
    const codes = await Promise.all(
      Array.from({ length: 110 }, (_, n) => codeOf(client.prompts.create({ name: `p${n}`, template: "x" }))),
    );
    expect(codes.filter((code) => code !== "no error")).toEqual(Array(10).fill("prompt_limit_reached"));
    const whole = await call("GET", "/v1/prompts");
    expect([whole.body.data.length, whole.body.prompts.length, whole.body.nextCursor]).toEqual([
      100,
      100,
      null,
    ]);
    expect(await Array.fromAsync(client.prompts.list({ limit: 7 }))).toEqual(whole.body.data);
  });

  it("gives simultaneous edits distinct versions or a clean conflict", async () => {
    const { id } = await client.prompts.create({ name: "busy", template: "0" });
    const replies = await Promise.all(
      Array.from({ length: 10 }, (_, n) => call("PATCH", `/v1/prompts/${id}`, { template: `edit ${n}` })),
    );
    const saved = replies.filter(({ status }) => status === 200).map(({ body }) => body);
    expect(saved.length).toBeGreaterThan(0);
    expect(replies.filter(({ status }) => status === 409)).toHaveLength(10 - saved.length);
    for (const { version, template } of saved) expect(await sentText(`busy@v${version}`)).toBe(template);
  });

  it("filters by agent and user, and refuses a cursor from another list", async () => {
    const agent = await client.agents.create({ name: "A" });
    await client.prompts.create({ name: "one", template: "x", agentId: agent.id });
    await client.prompts.create({ name: "two", template: "x", agentId: agent.id, userId: "u" });
    await client.prompts.create({ name: "three", template: "x" });
    const names = async (query) => (await client.prompts.list(query)).data.map(({ name }) => name);
    expect(await names({ agentId: agent.id })).toEqual(["two", "one"]);
    expect(await names({ userId: "" })).toEqual(["three", "one"]);
    expect(await names({ agentId: agent.id, userId: "u" })).toEqual(["two"]);
    const { nextCursor: cursor } = await client.prompts.list({ limit: 1 });
    expect(await codeOf(names({ cursor, userId: "u" }))).toBe("invalid_cursor");
    expect(await codeOf(names({ cursor: "nonsense!" }))).toBe("invalid_cursor");
  });

  it("ends a page early when its records are large, and loses none", async () => {
    for (let n = 0; n < 10; n++)
      await client.prompts.create({ name: `big${n}`, system: "word ".repeat(79_000) });
    expect((await client.prompts.list()).data.length).toBeLessThan(10);
    expect(await Array.fromAsync(client.prompts.list())).toHaveLength(10);
  });

  it.each([
    [{ name: "a" }, undefined],
    [{ name: " ", template: "x" }, "/name"],
    [{ name: "n".repeat(81), template: "x" }, "/name"],
    [{ name: "a", template: "{{user-name}}" }, "/template"],
    [{ name: "a", template: "x".repeat(10_241) }, "/template"],
    [{ name: "a", template: "x", colour: "red" }, "/colour"],
    [{ name: "a", template: "x", metadata: null }, "/metadata"],
    [{ name: "a", template: "x", metadata: { big: "é".repeat(70_000) } }, "/metadata"],
    [
      { name: "a", template: "x", output: { type: "object", schema: { type: "strin" } } },
      "/output/schema/type",
    ],
  ])("refuses bad input by path, and stores nothing (%#)", async (input, param) => {
    const { status, body } = await call("POST", "/v1/prompts", input);
    expect([status, body.error.code]).toEqual([400, "validation_failed"]);
    if (param) expect(body.error.details.issues[0]).toMatchObject({ location: "body", path: param });
    expect((await client.prompts.list()).data).toEqual([]);
  });

  it("tells a malformed id from an unknown one, and refuses an empty edit", async () => {
    const { id } = await client.prompts.create({ name: "a", template: "x" });
    expect((await call("GET", "/v1/prompts/nope")).body.error.details.issues[0].location).toBe("path");
    expect((await call("GET", "/v1/prompts/prompt_0000000000000000")).status).toBe(404);
    expect((await call("PATCH", `/v1/prompts/${id}`, {})).status).toBe(400);
    expect((await call("PATCH", `/v1/prompts/${id}`, { userId: "u" })).status).toBe(400);
  });

  it.skipIf(!CORPUS)(
    "renders each public prompt byte for byte, or names the place and the cure",
    async () => {
      const { id } = await client.prompts.create({ name: "corpus", template: "x" });
      let stored = 0;
      for (const { text } of readCorpus("prompts.jsonl")) {
        const { status, body } = await call("PATCH", `/v1/prompts/${id}`, { template: text });
        if (status === 200) {
          stored++;
          const variables = Object.fromEntries(body.variables.map((name) => [name, `<${name}&$&>`]));
          const expected = text.trim().replace(/\{\{(.*?)\}\}/gs, (_, name) => variables[name.trim()]);
          expect(await sentText("corpus", variables)).toBe(expected);
        } else {
          expect([status, body.error.param]).toEqual([400, "/template"]);
          expect(body.error.message).toMatch(/([Ll]ine \d+|limit).*\. [A-Z]/s);
        }
      }
      expect(stored).toBeGreaterThan(200);
    },
  );
});

describe("agents", () => {
  it("needs only a name, and has every field that the base API's SDK reads", async () => {
    const { status, body } = await call("POST", "/v1/agents", { name: "Helper" });
    expect(status).toBe(201);
    expect(body).toMatchObject({
      instructions: "",
      model: "claude-sonnet-5-6",
      providerId: expect.stringMatching(/^prv_[0-9A-Za-z]{16}$/),
      workspaceId: expect.stringMatching(/^ws_[0-9A-Za-z]{16}$/),
      thinkingLevel: null,
      tools: [],
      mcpConnectionIds: [],
      avatarUrl: null,
      autoApprovalModel: null,
      status: "active",
      version: 1,
    });
    const { body: page } = await call("GET", "/v1/agents");
    expect(page.agents.map(({ name }) => name)).toEqual(["Helper", "Default"]);
  });

  it("keeps the settings of each version, and can run an earlier one", async () => {
    const { id } = await client.agents.create({ name: "A", instructions: "One." });
    expect((await client.agents.update(id, { name: "B" })).version).toBe(1);
    expect((await client.agents.update(id, { instructions: "Two." })).version).toBe(2);
    expect((await client.agents.getVersion(id, 1)).instructions).toBe("One.");
    const { request } = await client.preview({ agentId: id, version: 1, prompt: "Hi" });
    expect(request.system.at(-1).text).toBe("One.");
  });

  it("refuses an edit that was based on an older read", async () => {
    const { id, etag } = await client.agents.create({ name: "A" });
    await client.agents.update(id, { name: "B" }, { ifMatch: `W/${etag}` });
    expect(await codeOf(client.agents.update(id, { name: "C" }, { ifMatch: etag }))).toBe(
      "precondition_failed",
    );
    expect((await client.agents.get(id)).name).toBe("B");
  });

  it.each([
    [{ tools: ["bash"] }, "unsupported_feature", "/tools"],
    [{ memoryInjectionEnabled: true }, "unsupported_feature", "/memoryInjectionEnabled"],
    [{ workspaceTier: "plus" }, "unsupported_feature", "/workspaceTier"],
    [
      { tools: [{ name: "a", inputSchema: { type: "object", properties: { n: { type: "strng" } } } }] },
      "validation_failed",
      "/tools/0/inputSchema/properties/n/type",
    ],
    [{ metadata: { id: 1e30 } }, "validation_failed", "/metadata"],
    [{ model: "gpt-4" }, "model_not_found", "/model"],
    [{ maxTokens: 128_001 }, "validation_failed", "/maxTokens"],
    [{ instructions: "\ud83d" }, "validation_failed", "/instructions"],
    [{ tools: [{ name: "a b", inputSchema: { type: "object" } }] }, "validation_failed", "/tools/0/name"],
  ])("refuses %j by name", async (fields, code, param) => {
    expect((await call("POST", "/v1/agents", { name: "A", ...fields })).body.error).toMatchObject({
      code,
      param,
    });
  });

  it("takes its linked prompts with it when deleted", async () => {
    const agent = await client.agents.create({ name: "A" });
    await client.prompts.create({ name: "linked", template: "x", agentId: agent.id });
    await client.prompts.create({ name: "free", template: "x" });
    expect((await call("DELETE", `/v1/agents/${agent.id}?includeArtifacts=true`)).status).toBe(204);
    expect((await client.prompts.list()).data.map(({ name }) => name)).toEqual(["free"]);
    expect((await client.prompts.create({ name: "linked", template: "y" })).version).toBe(2);
  });

  it("can disable the default agent but not delete it", async () => {
    expect(await codeOf(client.agents.delete("default"))).toBe("agent_protected");
    await client.agents.disable("default");
    expect(await codeOf(client.generate({ prompt: "Hi" }))).toBe("agent_disabled");
    await client.agents.enable("default");
    expect(await codeOf(client.generate({ prompt: "Hi" }))).toBe("no error");
  });
});

describe("every request", () => {
  it.each([
    ["{", {}, 400],
    ["name=a", { "content-type": "text/plain" }, 415],
    [`"${"x".repeat(15 * 2 ** 20)}"`, {}, 413],
  ])("gets the error envelope for a body that cannot be read (%#)", async (text, headers, expected) => {
    const { status, body, headers: sent } = await call("POST", "/v1/prompts", text, headers);
    expect([status, body.error.code]).toEqual([expected, "invalid_request"]);
    expect(sent.get("x-request-id")).toMatch(/^req_[0-9A-Za-z]{16}$/);
  });

  it("needs no key for the health check and the OpenAPI document", async () => {
    expect((await server.call("GET", "/healthz", undefined, { key: null })).status).toBe(200);
    const { body } = await server.call("GET", "/openapi.json", undefined, { key: null });
    expect(Object.keys(body.paths["/v1/prompts"])).toEqual(["post", "get"]);
    expect((await call("GET", "/v1/nothing")).body.error.code).toBe("not_found");
  });

  it("stores only a key's hash", async () => {
    const { results } = await server.env.DB.prepare("SELECT * FROM keys").all();
    expect(results.some(({ id }) => id === account.keyId)).toBe(true);
    expect(JSON.stringify(results)).not.toContain(account.key.slice(4, -4));
  });
});
