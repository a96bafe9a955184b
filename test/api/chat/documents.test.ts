import { readUIMessageStream } from "ai";
import { describe, expect, it } from "vitest";
import { preamble } from "../../cli/preamble.ts";
import { project } from "../../eval/project.ts";
import { pdf, pdfBytes, SCAN } from "../../support/files.ts";
import { deployment, SESSIONS, user, words } from "./rig.ts";

const RETURNS = { id: "returns", text: `Returns are free for 45 days. ${words(500)}` };
const SHIPPING = { id: "shipping", text: `Parcels leave on Mondays. ${words(500)}` };
const schema = { type: "object", properties: { days: { type: ["number", "null"] } }, required: ["days"] };
const output = { type: "object", schema, cite: ["days"] };
const CITE = { type: "text", cite: true };
const copiesIn = (app, text) => JSON.stringify(app.lastRequest().messages).split(text).length - 1;

describe("retrieval", () => {
  it("sends a passage once, with or without an id, in any order", async () => {
    for (const passages of [
      [RETURNS, SHIPPING],
      [{ text: RETURNS.text }, { text: SHIPPING.text }],
    ]) {
      const app = deployment();
      app.simulator.script("a1", "a2", "a3");
      const { sessionId } = await app.say({ message: user("q1"), documents: passages });
      for (const id of ["q2", "q3"])
        await app.say({ sessionId, message: user(id), documents: passages.toReversed() });
      expect([copiesIn(app, "Returns are free"), copiesIn(app, "Parcels leave")]).toEqual([1, 1]);
      expect(copiesIn(app, "from 2 turns ago applies here too")).toBe(2);
    }
  });

  it("sends it again once its turn is cut, or another text has had its id", async () => {
    const app = deployment();
    const { sessionId } = await app.say({ message: user("q1", words(2000)), documents: [RETURNS] });
    const tight = { budget: { window: 2000 }, maxTokens: 100 };
    const { turnsLeftOut } = await app.say({
      sessionId,
      message: user("q2"),
      documents: [RETURNS],
      ...tight,
    });
    expect([turnsLeftOut, copiesIn(app, "Returns are free")]).toEqual([1, 1]);
    await app.say({ sessionId, message: user("q3"), documents: [{ id: "returns", text: "No returns." }] });
    await app.say({ sessionId, message: user("q4"), documents: [RETURNS] });
    expect(app.lastRequest().messages.at(-1).content[0].text).toContain("Returns are free");
  });

  it("answers a turn with nothing to cite, and grounds a follow-up in an earlier passage", async () => {
    const app = deployment();
    const none = { json: { days: null, citations: [] } };
    app.simulator.script(none, none, {
      json: { days: 45, citations: [{ field: "days", quote: "free for 45 days" }] },
    });
    const { sessionId, object } = await app.say({ message: user("hello"), output });
    expect(object).toEqual({ days: null });
    await app.say({ sessionId, message: user("q2"), documents: [RETURNS], output });
    const { grounding } = await app.say({ sessionId, message: user("q3"), output });
    expect(grounding.fields).toMatchObject([
      { status: "grounded", documentId: "returns", messageId: "q2", start: 12 },
    ]);
  });

  it("takes a PDF that is attached to a message, also on a regenerate", async () => {
    const app = deployment();
    const url = `data:application/pdf;base64,${pdfBytes(["Keys are at the desk."]).toString("base64")}`;
    const message = {
      id: "q1",
      role: "user",
      parts: [{ type: "file", mediaType: "application/pdf", filename: "a.pdf", url }],
    };
    const { sessionId } = await app.say({ message });
    await app.say({ sessionId, message, trigger: "regenerate-message" });
    expect(copiesIn(app, "Keys are at the desk.")).toBe(1);
  });
});

describe("an answer that cites", () => {
  it("has each citation's document, offsets and page, and the document keeps its tags", async () => {
    const app = deployment();
    const documents = [
      SHIPPING,
      { id: "terms", ...pdf(["Welcome.", "Refunds take nine days."]), returnText: true },
    ];
    const result = await app.client.generate({
      prompt: "How long do refunds take?",
      documents,
      output: CITE,
    });
    const [{ start, end, answerStart, answerEnd, ...citation }] = result.citations;
    expect(citation).toMatchObject({ status: "grounded", documentId: "terms", page: 2 });
    expect(result.documents[0].text.slice(start, end)).toBe("Refunds take nine days.");
    expect(result.text.slice(answerStart, answerEnd)).toBe("Refunds take nine days.");
    expect(app.lastRequest().messages[0].content[1]).toMatchObject({
      citations: { enabled: true },
      source: { data: expect.stringMatching(/^<untrusted_document id="terms">.*<\/untrusted_document>$/s) },
    });
  });

  it("can be a stored prompt's own output", async () => {
    const { client } = deployment();
    await client.prompts.create({ name: "ask", system: "Answer.", output: CITE });
    const { citations } = await client.generate({
      promptId: "ask",
      question: "Parcels?",
      documents: [SHIPPING],
    });
    expect(citations).toMatchObject([{ status: "grounded", quote: "Parcels leave on Mondays." }]);
  });

  it("can be a prompt file's own output", async () => {
    const { folder } = project({
      "prompts/ask@v1.md": "---\noutput:\n  type: text\n  cite: true\n---\nAnswer from the documents.",
    });
    const { stdout } = await preamble(["run", "ask", "--input", "-", "--question", "Parcels?", "--json"], {
      cwd: folder,
      input: SHIPPING.text,
    });
    expect(JSON.parse(stdout).citations).toMatchObject([
      { status: "grounded", documentId: "stdin", start: 0 },
    ]);
  });

  it("is checked against the document that it names", async () => {
    const app = deployment();
    const citations = [
      { claim: "A.", document: 0, quote: "Returns are free for 45 days." },
      { claim: "B.", document: 1, quote: "Typed  on page one.", page: 1 },
      { claim: "C.", document: 1, quote: "Only in the picture.", page: 2 },
      { claim: "D.", document: 7, quote: "Parcels leave on Mondays." },
    ];
    app.simulator.script({ text: "A. B. C. D.", citations });
    const documents = [SHIPPING, pdf(["Typed on page one.", SCAN])];
    const result = await app.client.generate({ prompt: "Go.", documents, output: CITE });
    expect(result.citations.map(({ status, page }) => [status, page])).toEqual([
      ["citation_not_found", undefined],
      ["grounded", 1],
      ["unverifiable", 2],
      ["citation_not_found", undefined],
    ]);
  });

  it("reaches useChat as source parts, from an earlier turn too, and leaves room for an object later", async () => {
    const app = deployment();
    const documents = [
      { ...RETURNS, title: "Returns", url: "https://example.com/r" },
      { ...SHIPPING, url: "javascript:x" },
    ];
    const { sessionId } = await app.say({ message: user("q1"), documents });
    const citations = [
      { claim: "Free.", document: 0, quote: "Returns are free" },
      { claim: "Mondays.", document: 1, quote: "Parcels leave on Mondays." },
    ];
    app.simulator.script({ text: "Free. Mondays.", citations });
    const response = await app.send("POST", `${SESSIONS}/${sessionId}`, {
      message: user("q2"),
      output: CITE,
    });
    const chunks = [...(await response.text()).matchAll(/^data: (\{.*)/gm)].map(([, data]) =>
      JSON.parse(data),
    );
    const { parts } = (
      await Array.fromAsync(readUIMessageStream({ stream: ReadableStream.from(chunks) }))
    ).at(-1);
    const expected = [
      { type: "text", text: "Free. Mondays." },
      { type: "source-url", url: "https://example.com/r", title: "Returns" },
      {
        type: "source-document",
        title: "shipping",
        providerMetadata: { preamble: { start: 0, messageId: "q1" } },
      },
    ];
    expect(parts).toMatchObject(expected);
    expect((await app.client.sessions.transcript(sessionId)).at(-1).parts).toMatchObject(expected);
    expect((await app.say({ sessionId, message: user("q3"), output })).object).toHaveProperty("days");
    expect(copiesIn(app, "Free. Mondays.")).toBe(1);
  });
});
