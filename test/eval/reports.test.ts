import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { assertComparable, compareRuns } from "../../src/eval/compare/compare.ts";
import { toMarkdown } from "../../src/eval/format/markdown.ts";
import { outline } from "../../src/eval/format/outline.ts";
import { toTerminal } from "../../src/eval/format/terminal.ts";
import { accuracyGates, attemptsGate, baselineGate } from "../../src/eval/gates.ts";
import { Report } from "../../src/eval/report.ts";
import { readReport, writeReport } from "../../src/eval/report-file.ts";
import { harness, invoices, objectPrompt, project, readInvoice } from "./project.ts";

/** A run over ten invoices that misreads the given ones. */
function runMissing(wrong, cases = invoices(10), options = undefined) {
  const { simulator, run } = harness(objectPrompt(), cases);
  simulator.respondWith((request) => {
    const { json } = readInvoice(request);
    return { json: wrong.includes(json.total) ? { ...json, total: 0 } : json };
  });
  return run(options);
}

describe("a comparison", () => {
  test("names what was fixed and what broke, with the exact chance of such a split", async () => {
    const comparison = await compareRuns(
      await runMissing([1, 2, 3, 4, 5, 6, 9]),
      await runMissing([8, 9], invoices(10).reverse()),
    );
    expect(Report.parse(comparison)).toMatchObject({
      pairedCases: 10,
      overall: {
        baseline: 0.3,
        candidate: 0.8,
        fixed: 6,
        broke: 1,
        pValue: expect.closeTo((2 * (1 + 7)) / 2 ** 7, 12),
      },
      broke: [{ id: "invoice-8", path: "total", expected: 8, wrong: 0, layer: "model" }],
    });
  });

  test("counts a case once, however often it was repeated", async () => {
    const { overall } = await compareRuns(
      await runMissing([1], invoices(2), { repeat: 4 }),
      await runMissing([], invoices(2)),
    );
    expect(overall).toMatchObject({ baseline: 0.5, fixed: 1, pValue: 1 });
  });

  test("leaves out, and says so, a case whose input or label changed", async () => {
    const [a, b, ...same] = invoices(4);
    const changed = [{ ...a, document: "This invoice is 5." }, { ...b, expected: { total: 5 } }, ...same];
    expect(await compareRuns(await runMissing([], invoices(4)), await runMissing([], changed))).toMatchObject(
      {
        pairedCases: 2,
        broke: [],
        notes: [
          expect.stringMatching(/^Cases left out.*: 2/),
          expect.stringMatching(/^Labels left out.*: 1/),
        ],
      },
    );
  });

  test("still pairs cases with no id when a row is inserted above them", async () => {
    const [added, ...cases] = invoices(7).map(({ id, ...rest }) => rest);
    const comparison = await compareRuns(
      await runMissing([], cases),
      await runMissing([3, 4, 5, 6, 7], cases.toSpliced(1, 0, added)),
    );
    expect(comparison).toMatchObject({ pairedCases: 6, overall: { baseline: 1, candidate: 1 / 6 } });
    expect(comparison.notes).toEqual([expect.stringMatching(/^Cases left out.*: 1\./)]);
    expect(baselineGate(comparison, 0).passed).toBe(false);
  });

  test("tells cases of equal input apart by their ids", async () => {
    const cases = [1, 2].map((total) => ({ ...invoices(1)[0], id: `as-${total}`, expected: { total } }));
    const comparison = await compareRuns(
      await runMissing([], cases),
      await runMissing([], cases.toReversed()),
    );
    expect(comparison).toMatchObject({ pairedCases: 2, notes: [] });
  });

  test("is refused before any spend when few cases pair, and a part of the cases says so at the gate", async () => {
    const baseline = await runMissing([], invoices(6));
    const others = await runMissing([], invoices(10).slice(4));
    await expect(assertComparable(baseline, true, others.cases)).rejects.toThrow(
      /6 and 6 cases, and share 2/,
    );
    const part = await compareRuns(baseline, await runMissing([], invoices(6), { limit: 2 }));
    expect(baselineGate(part, 0).message).toBe("No field fell in the 2 of the baseline's 6 cases that pair.");
  });

  test("is refused between runs that cannot be compared", async () => {
    const report = await runMissing([], invoices(1));
    await expect(compareRuns(report, { ...report, simulated: false })).rejects.toThrow(/simulated/);
    await expect(compareRuns({ ...report, incomplete: "Cut." }, report)).rejects.toThrow(/incomplete/);
    await expect(compareRuns(report, { ...report, cases: [] })).rejects.toThrow(/share 0/);
  });
});

test("gates pass at their limit and fail past it", async () => {
  const [before, after] = [await runMissing([1, 2]), await runMissing([1, 2, 3])];
  const passes = (...floors) => accuracyGates(after, floors).map(({ passed }) => passed);
  expect([passes({ least: 0.7 }), passes({ least: 0.71 })]).toEqual([[true], [false]]);
  expect(passes({ least: 0.9 }, { field: "total", least: 0.7 })).toEqual([true, true]);
  expect([1, 0.99].map((most) => attemptsGate(after, most).passed)).toEqual([true, false]);
  const comparison = await compareRuns(before, after);
  expect([0.1, 0.09].map((drop) => baselineGate(comparison, drop).passed)).toEqual([true, false]);
});

describe("a report of awkward text", () => {
  const ID = 'a|b\n<i>"&"</i> [x](y) @all \u001b[2J\u202e';
  async function written(name) {
    const report = await runMissing([1], [{ ...invoices(1)[0], id: ID }, invoices(2)[1]]);
    const path = project({}).path(name);
    await writeReport(path, report);
    return { report, path, text: readFileSync(path, "utf8") };
  }

  test("reads back from JSON as it was", async () => {
    const { report, path } = await written("r.json");
    expect(await readReport(path)).toEqual(report);
  });

  test("keeps it as text in Markdown, between two notices of the simulator", async () => {
    const { text } = await written("r.md");
    expect(text).toContain('| a\\|b \\<i\\>"\\&"\\</i\\> \\[x\\](y) `@all` \\\\u001b\\[2J\\\\u202e |');
    expect(text).toMatch(/^> \*\*SIMULATED[\s\S]*\n> \*\*SIMULATED.*\n$/);
  });

  test("links no address in quotes and no issue in Markdown", () => {
    expect(toMarkdown([{ kind: "text", text: '"bob@example.com" GH-12' }])).toBe(
      '"`bob@example.com`" `GH-12`\n',
    );
  });

  test("keeps it as text in JUnit", async () => {
    const { text } = await written("r.xml");
    expect(text).toContain('name="a|b &lt;i&gt;&quot;&amp;&quot;&lt;/i&gt; [x](y) @all \\u001b[2J\\u202e"');
    expect(text).toMatch(
      /<testsuite name="p@v1\+\w+ \(simulated\) cases" tests="2" failures="1" errors="0">\n<testcase/,
    );
    expect(text).toContain('<failure message="total: expected 1, the model wrote 0 (lost by model)">');
  });

  test("sends no control character to a terminal", async () => {
    const text = toTerminal(await outline((await written("r.json")).report));
    expect(text).toContain("@all \\u001b[2J\\u202e");
    expect(text).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
  });
});
