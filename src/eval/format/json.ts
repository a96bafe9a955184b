import type { Comparison, StreamedReport } from "../report.ts";

/** One case a line, which streams, and keeps the diff of a committed baseline readable. */
export async function* toJson(report: StreamedReport | Comparison): AsyncGenerator<string> {
  if (report.kind === "comparison") {
    yield `${JSON.stringify(report, null, 2)}\n`;
    return;
  }
  const { cases, ...head } = report;
  yield `${JSON.stringify(head, null, 2).slice(0, -"\n}".length)},\n  "cases": [`;
  let separator = "";
  for await (const result of cases) {
    yield `${separator}\n    ${JSON.stringify(result)}`;
    separator = ",";
  }
  yield "\n  ]\n}\n";
}
