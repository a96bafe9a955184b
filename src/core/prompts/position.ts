/** Everything about a label that decides what a call gets. */
export interface Position {
  version: number;
  canary: { version: number; percent: number; guard?: boolean } | null;
  ignoreVariables: string[];
}

/** As in `v1 with v2 at 10%`. Null is a label that is not set. */
export function describePosition(position: Position | null): string {
  if (!position) return "not set";
  const { version, canary, ignoreVariables } = position;
  const split = canary
    ? ` with v${canary.version} at ${canary.percent}%${canary.guard ? ", guarded" : ""}`
    : "";
  const ignoring = ignoreVariables.length > 0 ? ` ignoring ${ignoreVariables.join(", ")}` : "";
  return `v${version}${split}${ignoring}`;
}

export function describeMove(from: Position | null, to: Position | null): string {
  return `${describePosition(from)} -> ${describePosition(to)}`;
}
