import { markdownTable } from "markdown-table";
import type { Samples } from "./measure.ts";
import { WORKLOADS } from "./workloads.ts";

/** By workload, then by contender. */
export type Results = Record<string, Record<string, Samples>>;

const TITLES = {
  preamble: "Preamble",
  floor: "Floor",
  sdk: "Official SDK",
  handBuilt: "Hand-built",
  portkey: "Portkey",
};

/** The most that Preamble's CPU may be, as a multiple of a rival's. */
const TARGETS = [
  ["pacedCall", "handBuilt", 0.5],
  ["pacedStream", "handBuilt", 0.3],
  ["messagesStream", "portkey", 0.5],
  ["messagesAgent", "portkey", 1],
  ["document", "handBuilt", 1],
] as const;

export function percentile(values: number[], share = 0.5): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share + 0.5)];
}

export function cpuMs(results: Results): Record<string, Record<string, number>> {
  const medians = ({ direct: _, ...workers }: Record<string, Samples>) =>
    Object.fromEntries(
      Object.entries(workers).map(([who, { cpuMs }]) => [who, +percentile(cpuMs).toFixed(4)]),
    );
  return Object.fromEntries(Object.entries(results).map(([name, all]) => [name, medians(all)]));
}

function workloadTable(name: string, { direct, ...workers }: Record<string, Samples>): string {
  const added = (field: string, share: number) => (samples: Samples) => {
    const at = ({ alone }: Samples) =>
      percentile(
        alone.map((timing) => timing[field]),
        share,
      );
    return at(samples) - at(direct);
  };
  const rows = [
    ["CPU, ms a request", (samples) => percentile(samples.cpuMs)],
    ["Added p50, ms", added("totalMs", 0.5)],
    ["Added p99, ms", added("totalMs", 0.99)],
    ["Added to first byte, ms", added("firstByteMs", 0.5)],
    ["Requests a second", (samples) => percentile(samples.perSecond)],
  ].slice(0, direct.alone.length > 0 ? undefined : 1);
  const cells = (figure) =>
    Object.entries(workers).map(([who, samples]) => {
      const value = figure(samples);
      const ratio = who === "preamble" ? "" : ` (${(figure(workers.preamble) / value).toFixed(2)}×)`;
      return value.toFixed(value < 100 ? 2 : 0) + ratio;
    });
  return markdownTable([
    [WORKLOADS[name].title, ...Object.keys(workers).map((who) => TITLES[who])],
    ...rows.map(([title, figure]) => [title, ...cells(figure)]),
  ]);
}

function targetTable(results: Results): string {
  const cpu = cpuMs(results);
  const rows = TARGETS.filter(([name, who]) => cpu[name]?.[who]).map(([name, who, most]) => {
    const ratio = cpu[name].preamble / cpu[name][who];
    return [
      WORKLOADS[name].title,
      TITLES[who],
      `${most}×`,
      `${ratio.toFixed(2)}×`,
      ratio <= most ? "met" : "missed",
    ];
  });
  return markdownTable([["CPU target", "Against", "At most", "Measured", ""], ...rows]);
}

export function report(results: Results): string {
  const tables = Object.entries(results).map(([name, all]) => workloadTable(name, all));
  return ["In brackets: Preamble's figure divided by that one.", ...tables, targetTable(results)].join(
    "\n\n",
  );
}
