import { totalInput } from "../../core/models/cost.ts";
import {
  type Change,
  type Comparison,
  type Flip,
  type Gate,
  LAYERS,
  Layer,
  type RunIdentity,
  type Score,
  SIMULATED_NOTICE,
  type StreamedReport,
} from "../report.ts";
import { count, percent, shown, usd } from "./values.ts";

/** What a report says, for the terminal and Markdown to lay out. All of its text is unescaped. */
export type Block =
  | { kind: "title" | "heading" | "text" | "alert"; text: string }
  | { kind: "facts"; facts: [name: string, value: string][] }
  | { kind: "table"; header: string[]; align: string; rows: string[][] };

const MAX_ROWS = 10;

export async function outline(report: StreamedReport | Comparison): Promise<Block[]> {
  const notice: Block[] = report.simulated ? [{ kind: "alert", text: SIMULATED_NOTICE }] : [];
  const body = report.kind === "eval" ? await evalBlocks(report) : comparisonBlocks(report, "title");
  const incomplete: Block[] =
    report.kind === "eval" && report.incomplete
      ? [{ kind: "alert", text: `INCOMPLETE: ${report.incomplete}` }]
      : [];
  return [...notice, ...body, ...gateBlocks(report.gates), ...incomplete, ...notice];
}

async function evalBlocks(report: StreamedReport): Promise<Block[]> {
  const { summary, fields, tags, notes, comparison } = report;
  const scores = [
    ...fields.map((field) => scoreRow(field.path, field)),
    scoreRow("(all fields)", summary),
    ...tags.slice(0, MAX_ROWS).map((tag) => scoreRow(`(tag ${tag.tag})`, tag)),
  ];
  const layers = Layer.options
    .filter((layer) => summary.lost[layer] > 0)
    .sort((a, b) => summary.lost[b] - summary.lost[a])
    .map((layer) => [layer, count(summary.lost[layer]), LAYERS[layer]]);
  return [
    { kind: "title", text: `Eval of ${report.promptRef}` },
    { kind: "facts", facts: identityFacts(report) },
    ...table(["Field", "Accuracy", "95% interval", "Right", "Before grounding", "Lost by"], "lrrrrl", scores),
    ...table(["Layer", "Misses", "Meaning"], "lrl", layers),
    ...notes.map((text): Block => ({ kind: "text", text })),
    { kind: "facts", facts: summaryFacts(report) },
    ...(await missBlocks(report)),
    ...flakyBlocks(report),
    ...(comparison ? comparisonBlocks(comparison, "heading") : []),
  ];
}

function identityFacts(run: RunIdentity): [string, string][] {
  const { dataset, repeat } = run;
  const repeats = repeat > 1 ? ` run ${repeat} times each` : "";
  return [
    [
      "Model",
      `${run.model ?? "unknown"}${run.simulated ? " (simulated)" : ""}${run.batch ? ", in a batch" : ""}`,
    ],
    ["Schema", `${run.schema ?? "the prompt's own"}${run.groundingDrop ? "" : ", grounding drops nothing"}`],
    ["Signature", run.prefixSignature ?? "unknown"],
    ["Golden set", `${dataset.path}, ${count(dataset.cases, "case")}${repeats}, hash ${dataset.hash}`],
  ];
}

function scoreRow(
  name: string,
  { accuracy, interval, right, total, accuracyBeforeGrounding, lost }: Score,
): string[] {
  const layers = Layer.options.filter((layer) => lost[layer] > 0).sort((a, b) => lost[b] - lost[a]);
  return [
    name,
    percent(accuracy),
    interval.map(percent).join(" to "),
    `${right}/${total}`,
    percent(accuracyBeforeGrounding),
    layers.map((layer) => `${layer} ${lost[layer]}`).join(", "),
  ];
}

function flakyBlocks({ flaky = [] }: StreamedReport): Block[] {
  const rows = flaky.slice(0, MAX_ROWS).map(({ id, passed, runs }) => [id, `${passed} of ${runs}`]);
  return section("Flaky", flaky.length, table(["Case", "Passed"], "lr", rows));
}

function summaryFacts({ summary, judgeModel }: StreamedReport): [string, string][] {
  const judge: [string, string][] =
    summary.judgeCostUsd === undefined
      ? []
      : [["Judge", `${judgeModel ?? "unknown"}, a further ${usd(summary.judgeCostUsd)}`]];
  const { usage, latencyMs, meanAttempts, resumed } = summary;
  const written = usage.cacheWrite5mTokens + usage.cacheWrite1hTokens;
  const reused = resumed > 0 ? ` (${count(resumed, "answer")} resumed, not paid for again)` : "";
  return [
    [
      "Attempts",
      `${percent(summary.firstTryRate)} first try, mean ${meanAttempts?.toFixed(2) ?? "n/a"}, ${count(summary.neverValid)} never valid`,
    ],
    [
      "Grounding",
      summary.groundingRatio === null
        ? "no cited values"
        : `${percent(summary.groundingRatio)} of cited values`,
    ],
    ["Tokens", `${count(totalInput(usage))} in, ${count(usage.outputTokens)} out`],
    ["Cache", `${percent(summary.cacheHitRate)} of input read from it, ${count(written, "token")} written`],
    ["Cost", `${usd(summary.costPerCaseUsd)} a case, ${usd(summary.costUsd)} in all${reused}`],
    ...judge,
    ["Latency", `median ${count(latencyMs.p50)} ms, 95th percentile ${count(latencyMs.p95)} ms`],
  ];
}

/** One miss for each field and layer says more than the first ten, which tend to be alike. */
async function missBlocks({ cases, summary }: StreamedReport): Promise<Block[]> {
  const misses = summary.total - summary.right;
  const perKind = misses <= MAX_ROWS ? MAX_ROWS : 1;
  const seen = new Map<string, number>();
  const rows: string[][] = [];
  for await (const { id, fields } of cases) {
    for (const { path, expected, actual, items, layer, reason } of fields) {
      const earlier = seen.get(`${layer} ${path}`) ?? 0;
      if (!layer || earlier >= perKind) continue;
      seen.set(`${layer} ${path}`, earlier + 1);
      // Of a list that the model got partly right, only the items that differ are worth the room.
      const values =
        items?.share && layer !== "grounding" ? [items.missing, items.extra] : [expected, actual];
      const field = items?.share ? `${path} (${percent(items.share)} right)` : path;
      rows.push([
        reason ? `${layer} (${reason})` : layer,
        id,
        field,
        ...values.map((value) => shown(value, 32)),
      ]);
    }
  }
  const header = ["Lost by", "Case", "Field", "Expected", "Model wrote"];
  return section("Misses", misses, table(header, "lllll", rows.slice(0, 2 * MAX_ROWS)));
}

function comparisonBlocks(comparison: Comparison, kind: "title" | "heading"): Block[] {
  const { baseline, candidate, overall, fields, fixed, broke, costPerCaseUsd: cost, notes } = comparison;
  const side = (run: RunIdentity): string =>
    `${run.promptRef} on ${run.model}${run.schema ? `, schema ${run.schema}` : ""}`;
  const costChange =
    cost.baseline && cost.candidate !== null ? ` (${signed(cost.candidate / cost.baseline - 1)}%)` : "";
  const rows = [...fields.map((field) => changeRow(field.path, field)), changeRow("(all fields)", overall)];
  return [
    { kind, text: `Comparison over ${count(comparison.pairedCases, "paired case")}` },
    {
      kind: "facts",
      facts: [
        ["Baseline", side(baseline)],
        ["Candidate", side(candidate)],
        ["Cost a case", `${usd(cost.baseline)} to ${usd(cost.candidate)}${costChange}`],
        ["Verdict", verdict(overall)],
      ],
    },
    ...table(["Field", "Baseline", "Candidate", "Points", "Fixed", "Broke", "p"], "lrrrrrr", rows),
    ...notes.map((text): Block => ({ kind: "text", text })),
    ...flipBlocks("Broke", "Candidate wrote", broke),
    ...flipBlocks("Fixed", "Baseline wrote", fixed),
  ];
}

function verdict({ fixed, broke, pValue }: Change): string {
  if (fixed + broke === 0) return "no case scored differently";
  const finding = pValue >= 0.05 ? "within chance" : `the candidate is ${fixed > broke ? "better" : "worse"}`;
  return `${finding}: ${count(fixed, "case")} better, ${broke} worse (exact sign test, p ${pValue < 0.001 ? "" : "= "}${chance(pValue)})`;
}

function changeRow(name: string, { baseline, candidate, fixed, broke, pValue }: Change): string[] {
  return [
    name,
    percent(baseline),
    percent(candidate),
    signed(candidate - baseline),
    count(fixed),
    count(broke),
    chance(pValue),
  ];
}

function flipBlocks(title: string, wrote: string, flips: Flip[]): Block[] {
  const rows = flips
    .slice(0, MAX_ROWS)
    .map(({ layer, id, path, expected, wrong, why = LAYERS[layer] }) => [
      id,
      path,
      shown(expected, 32),
      shown(wrong, 32),
      why,
    ]);
  return section(title, flips.length, table(["Case", "Field", "Expected", wrote, "Why"], "lllll", rows));
}

function gateBlocks(gates: Gate[]): Block[] {
  const rows = gates.map(({ passed, name, message }) => [passed ? "passed" : "FAILED", name, message]);
  return table(["Gate", "Name", "Finding"], "lll", rows);
}

function section(title: string, total: number, [body]: Block[]): Block[] {
  if (body?.kind !== "table") return [];
  const part =
    body.rows.length < total ? `${body.rows.length} of ${count(total)}; the JSON report has all` : total;
  return [{ kind: "heading", text: `${title} (${part})` }, body];
}

function table(header: string[], align: string, rows: string[][]): Block[] {
  return rows.length > 0 ? [{ kind: "table", header, align, rows }] : [];
}

function signed(share: number): string {
  return (share * 100).toLocaleString("en-US", {
    minimumFractionDigits: 1,
    maximumFractionDigits: 1,
    signDisplay: "exceptZero",
  });
}

function chance(pValue: number): string {
  return pValue < 0.001 ? "< 0.001" : pValue.toFixed(3);
}
