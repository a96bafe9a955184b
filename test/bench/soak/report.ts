import { markdownTable } from "markdown-table";

const RULED_OUT = [
  "wrong answer",
  "wrong history",
  "unexpected error",
  "hung request",
  "leaked lease",
  "lost ledger row",
  "wrong ledger row",
  "limit passed",
  "growing memory",
];
/** Over the last lap. Caches fill during the first of a full run, and never in a short one. */
const MAX_GROWTH_MEGABYTES = 1;
const FULL_SECONDS = 600;

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
const counts = (items, keyOf) => [...Map.groupBy(items, keyOf)].map(([key, { length }]) => [key, length]);
const table = (heading, rows) => console.log(`${markdownTable([heading, ...rows])}\n`);

/** Prints the run, and says whether it passed. */
export function report({ seconds, calls, logged, memory, ledger, limit, bill, lapsed, sessions }) {
  const { atRest, busy } = memory;
  const growth = atRest.at(-1) - atRest.at(-2);
  if (seconds >= FULL_SECONDS && growth > MAX_GROWTH_MEGABYTES)
    calls.fault("growing memory", undefined, `${growth.toFixed(1)} MB`);

  const durations = calls.all.map(({ ms }) => ms);
  table(
    ["Figure", "Value"],
    [
      ["Calls", calls.all.length],
      ["Open at once, mean", ((mean(durations) * durations.length) / 1000 / seconds).toFixed(0)],
      ["Longest call, seconds", (durations.reduce((a, b) => Math.max(a, b)) / 1000).toFixed(1)],
      ["Calls that reached the provider", calls.all.filter(({ reached }) => reached).length],
      ["Ledger rows", ledger.rows],
      ["Ledger's cost, USD", ledger.costNano / 1e9],
      ["Simulator's bill, USD", bill.costNano / 1e9],
      ["The limited key's spend and limit, USD", limit.join(", ")],
      ["Sessions", sessions],
      ["Leases left to lapse, as storage refused their release", lapsed],
      [
        "Live memory at rest, first and after each lap, MB",
        atRest.map((sample) => sample.toFixed(1)).join(", "),
      ],
      ["Most live memory under load, MB", Math.max(...atRest, ...busy).toFixed(1)],
    ],
  );
  table(
    ["Outcome", "Calls"],
    counts(calls.all, ({ outcome }) => outcome),
  );
  table(["Logged", "Lines"], [...logged]);

  const found = Map.groupBy(calls.faults, ({ kind }) => kind);
  table(
    ["Fault", "Found"],
    RULED_OUT.map((kind) => [kind, found.get(kind)?.length ?? 0]),
  );
  for (const [kind, faults] of found)
    for (const { detail } of faults.slice(0, 8)) console.log(`${kind}: ${detail}`);
  return found.size === 0;
}
