import type { Prefix } from "../request/block.ts";
import type { Attempt } from "../result/run-record.ts";
import type { Cause } from "./miss.ts";
import { LIFETIME_MS, type Reuse, shortHash, sightingOf } from "./reuse.ts";

export interface Change {
  /** Where the changed block ends. */
  end: number;
  why: Cause;
}

/** How a request's opening differs from that of the prompt's previous call, if that could have cost a hit. */
export function findChange(
  { at }: Attempt,
  opening: Prefix[],
  reuse: Reuse,
  promptRef: string | null,
): Change | undefined {
  const before = reuse.own.opening;
  const last = opening.at(-1);
  if (!before || !last || before.hash === shortHash(last.hash)) return undefined;
  // After an hour no entry was left to lose, and an opening that has had its own entry is no newcomer.
  if (at - reuse.own.at >= LIFETIME_MS["1h"] || sightingOf(last, reuse)?.ttl) return undefined;

  const release = promptRef !== null && promptRef !== before.promptRef ? promptRef : undefined;
  const block = opening.find(({ digest }, index) => shortHash(digest) !== before.digests[index]);
  if (!block && opening.length < before.digests.length && !release) return undefined;

  const settings = !block && opening.length === before.digests.length;
  const name = block?.name ?? (settings ? "settings" : last.name);
  const variables = release ? undefined : block?.variables;
  const what = settings
    ? "the model, effort or output format"
    : block
      ? `the block "${name}"`
      : `what follows "${name}"`;
  const by = release
    ? `with the release ${release}, after ${before.promptRef}`
    : variables?.length
      ? `with the variable ${variables.map((variable) => `"${variable}"`).join(" or ")}`
      : "since the previous call";
  const reason = `Prefix changed: ${what} changed ${by}.`;
  return {
    end: (block ?? last).end,
    why: { cause: "prefix_changed", reason, block: name, variables, release },
  };
}
