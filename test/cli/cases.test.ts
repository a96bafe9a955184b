import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeDocuments } from "../../src/eval/golden/append/append.ts";
import { PIXEL, pdfBytes } from "../support/files.ts";
import { startServer } from "../support/server.ts";
import { preamble } from "./preamble.ts";

const user = (content) => ({ role: "user", content });
const note = (data, more) => ({
  type: "document",
  source: { type: "text", media_type: "text/plain", data },
  ...more,
});
const base64 = (media_type, data) => ({ type: "base64", media_type, data });

test("calls to /v1/messages become cases that run, unless a case cannot hold their input", async () => {
  const server = await startServer();
  const cwd = mkdtempSync(join(tmpdir(), "preamble-cases-"));
  onTestFinished(() => server.close().finally(() => rmSync(cwd, { recursive: true })));
  const { client, key } = await server.newAccount(["run", "read", "write", "messages"]);
  const run = (...words) =>
    preamble(words, { cwd, env: { PREAMBLE_URL: server.url, PREAMBLE_API_KEY: key } });
  await client.accounts.updateOwn({ keepText: true });
  const schema = {
    type: "object",
    properties: { team: { type: "string" } },
    required: ["team"],
    additionalProperties: false,
  };
  await client.prompts.create({
    name: "route",
    template: "Route {{ticket}}.",
    output: { type: "object", schema },
  });
  const inputSchema = { type: "object" };
  await client.prompts.create({ name: "desk", system: "Be brief.", tools: [{ name: "find", inputSchema }] });
  async function send(body, answer = "Ninety.") {
    if (answer) server.simulator.script(answer);
    const options = { key, headers: { "anthropic-version": "2026-10-21" } };
    const whole = { model: "claude-sonnet-5-6", max_tokens: 2000, ...body };
    const reply = await server.call("POST", "/v1/messages", whole, options);
    const id = reply.headers.get("x-ba-turn-id");
    await vi.waitFor(() => client.runs.content(id), 20_000);
    return id;
  }

  const pdf = Buffer.from(pdfBytes(["The fee is 90."]));
  const files = [
    { type: "document", title: "Lease", source: base64("application/pdf", pdf.toString("base64")) },
    note("A note."),
    note("%PDF-1.4 starts a PDF."),
    { type: "image", source: base64(PIXEL.mediaType, PIXEL.data) },
    { type: "text", text: "What is the fee?" },
  ];
  const preambleField = { promptId: "route", variables: { ticket: "a refund" } };
  const legal = { json: { team: "legal" } };
  const toolCalls = [{ name: "find", input: { order: 7 } }];
  const lookUp = { text: "Let me look.", toolCalls };
  const ids = [
    await send({ system: "Be brief.", messages: [user(files), user("In words.")] }),
    await send({ preamble: preambleField, messages: [] }, legal),
    await send(
      { output_config: { format: { type: "json_schema", schema } }, messages: [user("Whose?")] },
      legal,
    ),
    await send({ tools: [{ name: "find", input_schema: inputSchema }], messages: [user("Where?")] }, lookUp),
    await send({ max_tokens: 20, messages: [user("Go on.")] }, "word ".repeat(200)),
    await send({ messages: [user([note("Terms.", { context: "They are void." })])] }),
    await send({ messages: [user([note("Terms.", { title: "t".repeat(501) })])] }),
    await send({ messages: [user(" ")] }, null),
    await send({ messages: [user("Hello"), { role: "assistant", content: "Hi" }, user("More")] }),
    await send({ preamble: preambleField, messages: [user("And this.")] }, legal),
    await send({ messages: [user([{ type: "tool_result", tool_use_id: "toolu_1" }])] }, null),
    await send({ messages: [user(7)] }, null),
  ];

  const added = await run("cases", "add", ...ids, "--to", "all.json", "--json");
  expect(JSON.parse(added.stdout).skipped.map(({ reason }) => reason)).toEqual([
    expect.stringContaining("its documents' context"),
    expect.stringContaining("/documents/0/title is larger"),
    expect.stringContaining("nothing to answer"),
    expect.stringContaining("its earlier turns"),
    expect.stringContaining("its messages after the template"),
    expect.stringContaining("neither text nor a file"),
    expect.stringContaining("is not valid"),
  ]);
  const { cases } = JSON.parse(readFileSync(join(cwd, "all.json"), "utf8"));
  expect(cases).toMatchObject([
    {
      question: "What is the fee?\n\nIn words.",
      documents: [{ title: "Lease", visual: true }, {}, {}, { path: expect.stringMatching(/\.png$/) }],
      expected: "Ninety.",
      notes: expect.stringContaining("its own system text"),
    },
    { variables: { ticket: "a refund" }, expected: { team: "legal" } },
    { question: "Whose?", expected: { team: "legal" } },
    { question: "Where?", assert: { toolCalled: toolCalls } },
    { question: "Go on.", notes: expect.stringContaining("was cut") },
  ]);
  expect(cases.slice(3).map(({ expected }) => expected)).toEqual([undefined, undefined]);
  expect(readFileSync(join(cwd, cases[0].documents[0].path))).toEqual(pdf);

  writeFileSync(
    join(cwd, "desk.json"),
    JSON.stringify([cases[3], cases[0]].map(({ unconfirmed, ...each }) => each)),
  );
  server.simulator.script(lookUp, "Ninety.");
  expect(
    await run("eval", "desk", "--url", "--dataset", "desk.json", "--min-field-accuracy", "1"),
  ).toMatchObject({ status: 0 });
  expect(JSON.stringify(server.simulator.requests.at(-1).messages)).toMatch(
    /application\/pdf.*A note\..*image\/png.*In words/,
  );
});

test("cases that are written at the same time can share a document", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "preamble-cases-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const write = () => writeDocuments(join(cwd, "all.json"), { documents: [{ text: "Terms." }] });
  const [{ documents }] = await Promise.all(Array.from({ length: 8 }, write));
  expect(readFileSync(join(cwd, documents[0].path), "utf8")).toBe("Terms.");
  expect(readdirSync(join(cwd, "all-documents"))).toHaveLength(1);
});
