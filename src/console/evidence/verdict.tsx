import type { VNode } from "preact";
import type { RunResult } from "../../client/index.ts";
import type { GroundingReport } from "../../core/grounding/report.ts";
import { count } from "../format.ts";
import { Badge } from "../ui/badge.tsx";
import { Notice } from "../ui/notice.tsx";

/** In counts, since a share of the filled fields would make one in ten read as 100%. */
export function Verdict({ grounding: { fields, dropped } }: { grounding: GroundingReport }): VNode {
  const filled = fields.filter(({ status }) => status !== "empty").length;
  const grounded = fields.filter(({ status }) => status === "grounded").length;
  if (filled === 0) return <Badge>No cited field has a value</Badge>;
  return (
    <>
      {dropped.length > 0 && <Badge tone="bad">{count(dropped.length)} dropped</Badge>}
      {filled < fields.length && <Badge>{count(fields.length - filled)} empty</Badge>}
      <Badge tone={grounded === filled ? "good" : "warn"}>
        {count(grounded)} of {count(filled)} grounded
      </Badge>
    </>
  );
}

/** Says what the budget kept from the model, which no verdict on its quotes can show. */
export function UnseenNotice({ result: { budget } }: { result: RunResult }): VNode | null {
  const sources = budget.sections.filter(({ name }) => /^(document|variable):/.test(name));
  const losses = sources
    .filter(({ status }) => status !== "kept")
    .map(({ name, status }) => `${status === "dropped" ? "any" : "the end"} of ${name.replace(/^\w+:/, "")}`);
  if (losses.length === 0) return null;
  if (sources.every(({ status }) => status === "dropped")) {
    return (
      <Notice tone="bad">
        The model saw no document: the budget had no room for any. Nothing in this answer comes from one.
      </Notice>
    );
  }
  return (
    <Notice tone="warn">
      The model did not see {losses.join(", nor ")}. What this answer lacks may be there.
    </Notice>
  );
}
