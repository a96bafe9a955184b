import type { Prefix } from "../request/block.ts";
import type { SentRequest } from "./cached-tokens.ts";
import type { MissCause } from "./report.ts";
import { LIFETIME_MS, type Reuse, shortHash, sightingOf } from "./reuse.ts";

export interface Change {
  /** Where the changed block ends. */
  end: number;
  why: MissCause;
}

/** How a request's head differs from that of the prompt's previous call, if that could have cost a hit. */
export function findChange(
  { at }: SentRequest,
  head: Prefix[],
  reuse: Reuse,
  promptRef: string | null,
): Change | undefined {
  const before = reuse.own.opening;
  const last = head.at(-1);
  if (!before || !last || before.hash === shortHash(last.hash)) return undefined;
  // After an hour no entry was left to lose, and a head that was cached before is not a change.
  if (at - reuse.own.at >= LIFETIME_MS["1h"] || sightingOf(last, reuse)?.ttl) return undefined;

  const release = promptRef !== null && promptRef !== before.promptRef ? promptRef : undefined;
  const block = head.find(({ digest }, index) => shortHash(digest) !== before.digests[index]);
  if (!block && head.length < before.digests.length && !release) return undefined;

  const settings = !block && head.length === before.digests.length;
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
