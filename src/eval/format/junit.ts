import XMLBuilder from "fast-xml-builder";
import { type CaseResult, type Comparison, SIMULATED_NOTICE, type StreamedReport } from "../report.ts";
import { oneLine, printable, shown } from "./values.ts";

interface TestCase {
  name: string;
  seconds?: number;
  fault?: { kind: "failure" | "error"; lines: string[] };
}

type Tests = () => Iterable<TestCase> | AsyncIterable<TestCase>;

const xml = new XMLBuilder({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  suppressEmptyNode: true,
  suppressBooleanAttributes: false,
});

/** A suite of gates, then one of cases. A comparison has the cases that broke. */
export async function* toJunit(report: StreamedReport | Comparison): AsyncGenerator<string> {
  const { promptRef } = report.kind === "eval" ? report : report.candidate;
  const name = report.simulated ? `${promptRef} (simulated)` : promptRef;
  const notice = report.simulated ? `<!-- ${SIMULATED_NOTICE} -->\n` : "";
  yield `<?xml version="1.0" encoding="UTF-8"?>\n${notice}<testsuites>\n`;
  yield* suite(`${name} gates`, () => gateTests(report));
  yield* suite(`${name} cases`, () => (report.kind === "eval" ? caseTests(report) : brokenTests(report)));
  yield `</testsuites>\n${notice}`;
}

/** Reads the tests twice, because their counts come before them. */
async function* suite(name: string, tests: Tests): AsyncGenerator<string> {
  const counts = { "@tests": 0, "@failures": 0, "@errors": 0 };
  for await (const { fault } of tests()) {
    counts["@tests"]++;
    if (fault) counts[`@${fault.kind}s`]++;
  }
  if (counts["@tests"] === 0) return;
  yield xml.build({ testsuite: { "@name": oneLine(name), ...counts } }).replace(/\/>$/, ">\n");
  for await (const { name: test, seconds = 0, fault } of tests()) {
    const body = fault && {
      [fault.kind]: { "@message": oneLine(fault.lines[0] ?? ""), "#text": printable(fault.lines.join("\n")) },
    };
    yield `${xml.build({ testcase: { "@classname": oneLine(name), "@name": oneLine(test), "@time": seconds, ...body } })}\n`;
  }
  yield "</testsuite>\n";
}

function* gateTests(report: StreamedReport | Comparison): Generator<TestCase> {
  if (report.kind === "eval" && report.incomplete) {
    yield { name: "complete", fault: { kind: "error", lines: [report.incomplete] } };
  }
  for (const { name, passed, message } of report.gates) {
    yield { name, fault: passed ? undefined : { kind: "failure", lines: [message] } };
  }
}

async function* caseTests({ cases, repeat }: StreamedReport): AsyncGenerator<TestCase> {
  for await (const result of cases) {
    const name = repeat > 1 ? `${result.id} (${result.repeat} of ${repeat})` : result.id;
    yield { name, seconds: result.latencyMs / 1000, fault: faultOf(result) };
  }
}

function faultOf({ fields, error }: CaseResult): TestCase["fault"] {
  const misses = fields.filter(({ right }) => !right);
  const kind = misses.some(({ layer }) => layer === "error") ? "error" : "failure";
  if (error) return { kind, lines: [`${error.code}: ${error.message}`] };
  const lines = misses.map(
    ({ path, expected, actual, layer }) =>
      `${path}: expected ${shown(expected)}, the model wrote ${shown(actual)} (lost by ${layer})`,
  );
  return lines.length > 0 ? { kind, lines } : undefined;
}

function brokenTests({ broke }: Comparison): TestCase[] {
  return broke.map(({ id, path, expected, wrong, layer }) => ({
    name: `${id}: ${path}`,
    fault: {
      kind: "failure",
      lines: [`expected ${shown(expected)}, the model wrote ${shown(wrong)} (lost by ${layer})`],
    },
  }));
}
