import type { VNode } from "preact";
import type { Batch } from "../../client/index.ts";
import { count, money, words } from "../format.ts";
import { Badge } from "../ui/badge.tsx";
import { Bar, Legend } from "../ui/bar.tsx";

/** The provider's names for the states of a request. */
const STATES: [state: string, label: string, paint: string][] = [
  ["succeeded", "Succeeded", "read"],
  ["errored", "Failed", "cut"],
  ["expired", "Expired", "written"],
  ["canceled", "Cancelled", "full"],
  ["processing", "Processing", "unmarked"],
];

export function sizeOf({ counts }: Batch): number {
  return Object.values(counts).reduce((sum, requests) => sum + requests, 0);
}

export function costOf({ recorded, costUsd }: Batch): string {
  return recorded ? money(costUsd) : "Not yet";
}

export function BatchStatus({ status }: Batch): VNode {
  return (
    <Badge tone={status === "ended" ? "plain" : "accent"}>
      {status === "canceling" ? "Cancelling" : words(status)}
    </Badge>
  );
}

export function ProgressBar(batch: Batch): VNode {
  return (
    <Bar of={sizeOf(batch)} segments={STATES.map(([state, , paint]) => [paint, batch.counts[state] ?? 0])} />
  );
}

export function ProgressLegend({ counts }: Batch): VNode {
  return (
    <Legend entries={STATES.map(([state, label, paint]) => [paint, label, count(counts[state] ?? 0)])} />
  );
}
