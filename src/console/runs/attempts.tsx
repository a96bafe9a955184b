import type { VNode } from "preact";
import type { Run, RunContent } from "../../client/index.ts";
import { REASONS } from "../evidence/field-list.tsx";
import { RepairHistory } from "../evidence/repair-history.tsx";
import { count, inlineJson, price, words } from "../format.ts";
import { Card } from "../ui/card.tsx";
import { type Column, Table } from "../ui/table.tsx";

interface Props {
  run: Run;
  /** With it, the model's own words are shown too. The ledger alone has only paths and rules. */
  answer: RunContent["answer"] | undefined;
}

type Attempt = NonNullable<Run["attemptList"]>[number] & { number: number };

const ATTEMPT_COLUMNS: Column<Attempt>[] = [
  { title: "Attempt", cell: ({ number }) => number },
  {
    title: "Model",
    kind: "main",
    cell: ({ model, usageComplete }) => (
      <>
        {model} {!usageComplete && <div class="muted small">Broke off</div>}
      </>
    ),
  },
  { title: "From cache", kind: "end", minor: true, cell: ({ usage }) => count(usage.cacheReadTokens) },
  { title: "Output", kind: "end", minor: true, cell: ({ usage }) => count(usage.outputTokens) },
  { title: "Cost", kind: "end", cell: ({ costUsd }) => price(costUsd) },
];

export function Attempts({ run: { attemptList } }: Pick<Props, "run">): VNode | null {
  if (!attemptList) return null;
  return (
    <Card title="Attempts" note="as the provider reported them" flush>
      <Table
        columns={ATTEMPT_COLUMNS}
        rows={attemptList.map((attempt, index) => ({ ...attempt, number: index + 1 }))}
      />
    </Card>
  );
}

export function Repairs({ run: { repairs }, answer }: Props): VNode | null {
  if (answer?.history?.length) {
    return (
      <Card title="Rejected answers" flush>
        <RepairHistory history={answer.history} />
      </Card>
    );
  }
  if (!repairs) return null;
  return (
    <Card title="Rejected answers" note="up to five faults of each">
      {repairs.map(({ attempt, path, rule }, index) => (
        <p key={index}>
          <span class="muted">Attempt {attempt}:</span> <code>{path}</code>{" "}
          {rule ? (
            <>
              broke the rule <code>{rule}</code>
            </>
          ) : (
            "did not pass its checks"
          )}
        </p>
      ))}
    </Card>
  );
}

export function DroppedFields({ run, answer }: Props): VNode | null {
  const { fields = [], dropped: paths = [] } = answer?.grounding ?? {};
  const written = fields.filter(({ path }) => paths.includes(path));
  const dropped = written.length > 0 ? written : run.dropped;
  if (!dropped) return null;
  return (
    <Card title="Dropped fields" note="that no quote proved">
      {dropped.map(({ path, status }, index) => (
        <p key={index}>
          <code>{path}</code>: {REASONS[status] ?? words(status)}{" "}
          {written[index] && <span class="muted">The model wrote {inlineJson(written[index].value)}.</span>}
        </p>
      ))}
    </Card>
  );
}
