import type { VNode } from "preact";
import type { UsageTotals } from "../../client/index.ts";
import { address, type Query } from "../address.ts";
import { compact, count, decimal, money, percent, plural } from "../format.ts";
import { Stats } from "../ui/facts.tsx";
import { Notice } from "../ui/notice.tsx";
import { shownSpend } from "./spend.ts";

export function Totals({ totals, scope }: { totals: UsageTotals; scope: Query }): VNode {
  return (
    <>
      <Stats
        stats={[
          [
            "Cost",
            shownSpend(totals),
            `${plural(totals.requestCount, "run")}, ${count(totals.failedCount)} failed`,
          ],
          ["Saved by the cache", money(totals.savedUsd), `${money(totals.lostUsd)} lost to misses`],
          ["Hit rate", percent(totals.hitRate), `of ${compact(totals.inputTokens)} input tokens`],
          ["Mean attempts", decimal(totals.meanAttempts), "1.00 is no repair at all"],
        ]}
      />
      {!!totals.unreportedCostUsd && (
        <Notice tone="warn">
          The provider reported {money(totals.costUsd)}. The other {money(totals.unreportedCostUsd)} is an
          estimate for interrupted and lost runs, which counts toward a key's limit too.
        </Notice>
      )}
      {totals.unpricedCount > 0 && (
        <Notice tone="warn">
          No amount here includes {plural(totals.unpricedCount, "run")} on a model with no prices.
        </Notice>
      )}
      {totals.fallbackCount > 0 && (
        <Notice tone="plain">
          {plural(totals.fallbackCount, "run")} fell back to another model.{" "}
          <a href={address("/runs", { ...scope, fallback: true })}>See which</a>
        </Notice>
      )}
    </>
  );
}
