import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { afterAll, expect, test } from "vitest";
import { appendCases, readCaseIds, writeDocuments } from "../../src/eval/golden/append/append.ts";
import { caseFromRun } from "../../src/eval/golden/append/new-case.ts";
import { toCase } from "../../src/eval/golden/case.ts";
import { openGoldenSet } from "../../src/eval/golden/golden-set.ts";
import { PromptRegistry } from "../../src/library/index.ts";

const root = mkdtempSync(join(tmpdir(), "preamble-append-"));
afterAll(() => rmSync(root, { recursive: true }));

const properties = { total: { type: "number" }, seller: { type: "string" } };
const output = { type: "object", schema: { type: "object", properties } };
writeFileSync(join(root, "bill@v1.md"), "Read it for {{ who }} in {{ place }}.");
const call = { prompt: await new PromptRegistry(root).get("bill"), output };

const run = {
  id: "turn_1",
  promptRef: "bill@v1",
  startedAt: "2027-01-02",
  scores: { ok: 0 },
  scoreComments: {},
  outputFields: [],
};
const input = {
  variables: { who: ' =HYPERLINK("x"),\r\n', place: "Köln; Bonn" },
  documents: [{ id: "../up", priority: 1, text: 'Total: -1,250.\n"Thanks"' }],
};
const content = { call: input, answer: { object: { total: -1250.125, seller: "=1+1" } }, error: null };

async function append(name, saved) {
  const path = join(mkdtempSync(join(root, "set-")), name);
  if (saved !== undefined) writeFileSync(path, saved);
  expect((await readCaseIds(path)).has(run.id)).toBe(false);
  const newCase = await writeDocuments(path, caseFromRun(run, content));
  await appendCases(path, [newCase]);
  expect((await readCaseIds(path)).has(run.id)).toBe(true);
  return { path, text: readFileSync(path, "utf8") };
}

const OLD = { variables: { who: "a", place: "b" }, document: "One.", expected: { total: 1 } };

test.each([
  ["list.json", JSON.stringify([OLD], null, "\t").replaceAll("\n", "\r\n"), /^\[\r\n\t\{/],
  ["object.json", `\uFEFF${JSON.stringify({ description: "Mine", cases: [OLD] })}`, /^\uFEFF.*"Mine"/s],
  ["unended.jsonl", JSON.stringify(OLD), /^\{.*\}\n\{.*\}\n$/],
  ["plain.csv", "who,place,document,total,seller\na,b,One.,1,?", /^who,place,document,total,seller,id,/],
  [
    "excel.csv",
    "\uFEFFsep=;\r\nID;Who;variables.place;document;expected.total;Seller;;\r\n;a;b;One.;1;?;;\r\n;;;;;;;\r\n",
    /^\uFEFFsep=;\r\nID;Who;/,
  ],
  [
    "whole.tsv",
    'variables\tdocument\texpected\n"{""who"":""a"",""place"":""b""}"\tOne.\t"{""total"":1}"\n',
    /^variables\t/,
  ],
])("a run joins %s in its own format, and counts only once it is confirmed", async (name, saved, shape) => {
  const { path, text } = await append(name, saved);
  expect(text).toMatch(shape);
  const before = await openGoldenSet(path, call);
  const [old, ...others] = await Array.fromAsync(before.cases());
  expect([before.size, before.unconfirmed, others]).toEqual([1, 1, []]);
  expect(old).toMatchObject({ id: "case-1", input: { variables: OLD.variables }, labels: [{ value: 1 }] });

  writeFileSync(path, text.replace("true", "false"));
  const [, added] = await Array.fromAsync((await openGoldenSet(path, call)).cases());
  expect(added.input).toEqual(input);
  expect(added.labels.map(({ value }) => value)).toEqual([-1250.125, "=1+1"]);
});

test.each(["new.json", "new.jsonl", "new.csv"])(
  "%s is made, and cannot pass while nothing is confirmed",
  async (name) => {
    const { path } = await append(name);
    await expect(openGoldenSet(path, call)).rejects.toThrow("no confirmed cases");
  },
);

test("no cell begins a formula", async () => {
  const { text } = await append("set.csv", "who,place,seller\n");
  expect(parse(text)[1].slice(0, 3)).toEqual(["", "Köln; Bonn", " =1+1"]);
});

test("a set that cannot be read is refused", async () => {
  await expect(append("cut.json", '[{"id":')).rejects.toThrow("not valid JSON");
  await expect(append("set.txt")).rejects.toThrow("not a golden set");
});

test("a call that asked for quotes is expected to give its text", () => {
  const cited = { call: { ...input, output: { type: "text", cite: true } }, answer: { text: "It is 90." } };
  const { expected, notes } = caseFromRun(run, cited);
  expect(expected).toBe("It is 90.");
  expect(notes).toContain("its own output settings");
});

test("only a call with no history can be a case", () => {
  const turn = (earlierTurns) => ({ ...content, turn: { earlierTurns, images: [] } });
  expect(caseFromRun(run, turn(0))).toMatchObject(input);
  expect(caseFromRun(run, turn(1)).obstacle).toContain("earlier turns");
  const unkept = { ...content, messagesBody: null };
  expect(caseFromRun({ ...run, messagesApi: true }, unkept).obstacle).toContain("too large to keep");
});

test("a case that the console saves, with its documents inside, gives the call back", async () => {
  const scan = { id: "scan", data: btoa("%PDF-1.4\n\xff\r\n"), mediaType: "application/pdf" };
  const documents = [...input.documents, scan];
  const saved = JSON.parse(JSON.stringify(caseFromRun(run, { ...content, call: { documents } })));
  const single = new Map([["documents", saved.documents]]);
  const read = await toCase({ single, variables: [], assert: [], labels: [] }, 1, root);
  expect(read.input.documents).toEqual(documents);
});

test("a file document is written as a file, and read back as it was sent", async () => {
  const path = join(root, "files.json");
  const documents = [
    { id: "scan", data: btoa("%PDF-1.4\n\xff\r\n"), mediaType: "application/pdf", visual: true },
  ];
  const newCase = await writeDocuments(path, caseFromRun(run, { ...content, call: { documents } }));
  expect(newCase.documents[0].path).toMatch(/^files-documents\/\w{16}\.pdf$/);
  const single = new Map([["documents", newCase.documents]]);
  const { input } = await toCase({ single, variables: [], assert: [], labels: [] }, 1, root);
  expect(input.documents).toEqual(documents);
});

test.each([
  ["who,tone,assert.contains\nAnn,warm,Hello\n", { contains: ["Hello"] }],
  ["who,tone,expected\nAnn,warm,Hello\n", { equals: "Hello" }],
])("a text answer joins %j, and a variable that was not sent stays empty", async (saved, assertions) => {
  const path = join(mkdtempSync(join(root, "set-")), "greet.csv");
  writeFileSync(path, saved);
  writeFileSync(
    join(root, "greet@v1.md"),
    "<!-- user -->\nGreet {{ who }}. Be {{ tone | default('brief') }}.",
  );
  const sent = { call: { variables: { who: "Bob" } }, answer: { text: "Hi, Bob." }, error: null };
  await appendCases(path, [caseFromRun(run, sent)]);
  writeFileSync(path, readFileSync(path, "utf8").replace("true", "false"));
  const set = await openGoldenSet(path, { prompt: await new PromptRegistry(root).get("greet") });
  const [old, added] = await Array.fromAsync(set.cases());
  expect([old.assertions, added.assertions]).toEqual([assertions, { equals: "Hi, Bob." }]);
  expect(added.input.variables).toEqual({ who: "Bob" });
});
