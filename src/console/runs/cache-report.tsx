import type { VNode } from "preact";
import type { Usage } from "../../client/index.ts";
import type { Marker } from "../../core/cache/marker.ts";
import type { CacheCause, CacheReport } from "../../core/cache/report.ts";
import { count, money } from "../format.ts";
import { Badge } from "../ui/badge.tsx";
import { Bar, Legend } from "../ui/bar.tsx";
import { Icon } from "../ui/icon.tsx";

export const CAUSES: Record<CacheCause, string> = {
  prefix_changed: "Prefix changed",
  expired: "Expired",
  first_use: "First use",
  history_cut: "History cut",
  not_worth_writing: "Not worth writing",
  under_minimum: "Under the minimum",
  disabled: "Disabled",
};

export function CacheBadge({ outcome }: Pick<CacheReport, "outcome">): VNode {
  return (
    <Badge tone={outcome === "hit" ? "good" : "plain"}>
      Cache {outcome === "partial" ? "partial hit" : outcome}
    </Badge>
  );
}

export function CacheOutcome({ cache }: { cache: CacheReport }): VNode {
  return (
    <p>
      <CacheBadge outcome={cache.outcome} /> {cache.reason}{" "}
      {cache.lostUsd ? `That cost ${money(cache.lostUsd)} more than a read.` : ""}
    </p>
  );
}

/** The provider's own count of the input, by how it was billed. */
export function TokenSplit({ usage, attempts = 1 }: { usage: Usage; attempts?: number }): VNode {
  const parts: [paint: string, label: string, tokens: number][] = [
    ["read", "Read from cache", usage.cacheReadTokens],
    ["written", "Written", usage.cacheWrite5mTokens + usage.cacheWrite1hTokens],
    ["full", "Paid in full", usage.inputTokens],
  ];
  const total = parts.reduce((sum, [, , tokens]) => sum + tokens, 0);
  return (
    <>
      <Bar of={total} segments={parts.map(([paint, , tokens]) => [paint, tokens])} />
      <Legend entries={parts.map(([paint, label, tokens]) => [paint, label, count(tokens)])} />
      {attempts > 1 && <p class="muted small">Summed over {attempts} attempts.</p>}
    </>
  );
}

export function MarkerNote({ marker, named }: { marker: Marker; named?: boolean }): VNode {
  return (
    <p class="marker small">
      <Icon name="flag" />
      <span>
        <strong>
          {marker.ttl} marker{named && ` after ${marker.name}`}.
        </strong>{" "}
        {marker.reason}
      </span>
    </p>
  );
}
