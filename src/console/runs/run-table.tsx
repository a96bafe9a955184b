import type { Run } from "../../client/index.ts";
import { compact, decimal, duration, percent, price, UNKNOWN, words } from "../format.ts";
import type { Names } from "../hooks/use-names.ts";
import { Badge } from "../ui/badge.tsx";
import { describeKeptError } from "../ui/describe-error.ts";
import { Ref, Time } from "../ui/facts.tsx";
import { type Column, RowLink } from "../ui/table.tsx";
import { shownSpend } from "../usage/spend.ts";
import { batchItemOf } from "./batch-item.ts";
import { CAUSES } from "./cache-report.tsx";
import { RunStatus } from "./run-status.tsx";

/** What a run was of, when it names no prompt. */
export function kindOf(run: Run): string {
  if (run.messagesApi) return batchItemOf(run) ? "Batch request" : "Messages API";
  return run.sessionId ? "Chat turn" : "Message";
}

/** Why a run failed. The ledger's own reason leaves out the caller's words, and `fullReason` has them. */
export function reasonOf({ errorCode, errorMessage }: Run, fullReason?: string | null): string {
  return describeKeptError(errorCode, fullReason ?? errorMessage ?? words(errorCode ?? "no reason was kept"));
}

export const STATUS: Column<Run> = {
  title: "Status",
  cell: ({ status, fallbackFrom }) => (
    <div class="row tight">
      <RunStatus status={status} />
      {fallbackFrom && (
        <span data-minor>
          <Badge tone="warn">Fallback</Badge>
        </span>
      )}
    </div>
  ),
};

export const TOKENS: Column<Run> = {
  title: "Tokens",
  kind: "end",
  minor: true,
  cell: ({ usage }) => compact(Object.values(usage).reduce((sum, tokens) => sum + tokens)),
};

export const COST: Column<Run> = {
  title: "Cost",
  kind: "end",
  minor: true,
  cell: (run) => shownSpend(run, price),
};

export const GROUNDED: Column<Run> = {
  title: "Grounded",
  kind: "end",
  minor: true,
  cell: ({ groundingRatio }) => percent(groundingRatio),
};

export function scoreColumn(name: string): Column<Run> {
  return {
    title: `Score ${name}`,
    kind: "end",
    minor: true,
    cell: ({ scores }) => decimal(new Map(Object.entries(scores)).get(name) ?? null),
  };
}

/** `figures` are further columns, for what the list is filtered by. */
export function runColumns(names: Names, figures: Column<Run>[] = []): Column<Run>[] {
  return [
    {
      title: "Prompt",
      kind: "main",
      cell: (run) => (
        <>
          <RowLink href={`/runs/${run.id}`}>
            {run.promptRef ? <Ref to={run.promptRef} /> : kindOf(run)}
          </RowLink>
          <div class="muted small clip">
            {[names.of(run.keyId), run.userId, run.model].filter(Boolean).join(" · ")}
          </div>
          {run.status === "failed" && <div class="small clip">{reasonOf(run)}</div>}
        </>
      ),
    },
    STATUS,
    {
      title: "Cache",
      minor: true,
      cell: ({ cache }) =>
        cache?.cause ? <span class="muted">{CAUSES[cache.cause]}</span> : cache ? "Hit" : UNKNOWN,
    },
    ...figures,
    {
      title: "Attempts",
      kind: "end",
      minor: true,
      cell: ({ attempts }) => (attempts > 1 ? <Badge tone="warn">{attempts}</Badge> : attempts),
    },
    TOKENS,
    COST,
    { title: "Took", kind: "end", minor: true, cell: ({ durationMs }) => duration(durationMs) },
    { title: "When", kind: "end", cell: ({ startedAt }) => <Time at={startedAt} /> },
  ];
}
