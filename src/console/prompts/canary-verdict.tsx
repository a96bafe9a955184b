import type { VNode } from "preact";
import type { Label, CanaryVerdict as Verdict } from "../../client/index.ts";
import { formatFigure, nameOfMeasure } from "../../core/canary/describe.ts";
import { useAccess } from "../app/access.ts";
import { plural, words } from "../format.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Time } from "../ui/facts.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { type Column, Table } from "../ui/table.tsx";

type Measure = Verdict["measures"][number];

const LOOKS: Record<Verdict["verdict"], [Tone, string]> = {
  better: ["good", "Better"],
  worse: ["bad", "Worse"],
  unknown: ["plain", "Not yet known"],
};

function VerdictBadge({ verdict }: Pick<Verdict, "verdict">): VNode {
  const [tone, text] = LOOKS[verdict];
  return <Badge tone={tone}>{text}</Badge>;
}

function columnsOf({ version, canaryVersion }: Verdict): Column<Measure>[] {
  const difference = ({ interval, ...measure }: Measure): string =>
    interval
      ? [interval.low, interval.high].map((end) => formatFigure({ ...measure, interval }, end)).join(" to ")
      : "Too few callers";
  return [
    {
      title: "Measure",
      cell: (measure) => (
        <div class="row">
          {words(nameOfMeasure(measure))}
          {measure.verdict !== "unknown" && <VerdictBadge verdict={measure.verdict} />}
        </div>
      ),
    },
    { title: `v${version}`, kind: "end", cell: (measure) => formatFigure(measure, measure.main.mean) },
    {
      title: `v${canaryVersion}`,
      kind: "end",
      cell: (measure) => formatFigure(measure, measure.canary.mean),
    },
    { title: "Difference", kind: "end", minor: true, cell: difference },
  ];
}

/** How a label's canary compares with its main version. `brief` leaves out the measures. */
export function CanaryVerdict({ label, brief }: { label: Label; brief?: boolean }): VNode {
  const { client } = useAccess();
  const { promptId, name, etag } = label;
  const query = useQuery(
    (signal) => client.labels.verdict(promptId, name, { signal }),
    // A label's row gets a new `label` whenever its view is read again, and a dialog at every keystroke.
    [brief ? etag : label],
  );
  return (
    <section class="verdict" aria-label={`Verdict on ${name}`}>
      <Loaded query={query}>
        {(found) => {
          const measures = found.measures.filter(({ main, canary }) => main.runs + canary.runs > 0);
          const { main, canary } = found.measures.find(({ measure }) => measure === "errors") ?? {};
          return (
            <div class="stack tight">
              <div class="row">
                <strong>
                  v{found.canaryVersion} against v{found.version}
                </strong>
                <VerdictBadge verdict={found.verdict} />
                <span class="muted small">
                  {plural(canary?.runs ?? 0, "run")} against {plural(main?.runs ?? 0, "run")}, begun{" "}
                  <Time at={found.since} />.{found.full && " Later runs are not compared."}
                  {label.canary?.guard && " It rolls back by itself if it is worse."}
                </span>
                {!brief && (
                  <Button tone="quiet" busy={query.loading} onClick={query.reload}>
                    Refresh
                  </Button>
                )}
              </div>
              {!brief && measures.length > 0 && <Table columns={columnsOf(found)} rows={measures} />}
            </div>
          );
        }}
      </Loaded>
    </section>
  );
}
