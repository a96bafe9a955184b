import { parseReference } from "../prompts/reference.ts";
import { type Prefix, tokensOf } from "../request/block.ts";
import type { SentRequest } from "./cached-tokens.ts";
import { headOf } from "./points.ts";
import { compareAgents, firstMessageOf, isCallersOwn, isSameRelease } from "./recent-heads.ts";
import type { MissCause } from "./report.ts";
import { LIFETIME_MS, type Release, type Reuse, type SeenHead, shortHash, sightingOf } from "./reuse.ts";

export interface Change {
  /** Where the changed block ends. */
  end: number;
  why: MissCause;
}

export interface RunRelease extends Release {
  agentId?: string;
}

/** How a request's head differs from the one that it could have read, if that could have cost a hit. */
export function findChange({ at, prefixes }: SentRequest, reuse: Reuse, run: RunRelease): Change | undefined {
  const head = headOf(prefixes);
  const last = head.at(-1);
  const { heads } = reuse.own;
  // A head that was sent or cached before is not a change.
  if (!last || heads.some(({ hash }) => hash === shortHash(last.hash)) || sightingOf(last, reuse)?.ttl)
    return undefined;
  const before = headBefore(prefixes, heads, run);
  // After an hour no entry was left to lose.
  if (!before || at - before.at >= LIFETIME_MS["1h"]) return undefined;

  const block = head.find(({ digest }, index) => shortHash(digest) !== before.digests[index]);
  if (!block && head.length < before.digests.length && isSameRelease(before, run)) return undefined;
  // A call with documents adds the trust instruction. At the head's end, that takes nothing from what was cached.
  if (block === last && block.kind === "trust" && head.length > before.digests.length) return undefined;
  const settings = !block && head.length === before.digests.length;
  const name = block?.name ?? (settings ? "settings" : last.name);
  const what = settings
    ? "the model, effort or output format"
    : block
      ? `the block "${name}"`
      : `what follows "${name}"`;
  const { by, ...blamed } = blame(block, before, run);
  return {
    end: (block ?? last).end,
    why: {
      cause: "prefix_changed",
      reason: `Prefix changed: ${what} changed ${by}.`,
      block: name,
      ...blamed,
    },
  };
}

/** The head of the release's previous call or, on a release's first call, that of the release which it follows. */
function headBefore(prefixes: Prefix[], heads: SeenHead[], run: Release): SeenHead | undefined {
  const head = headOf(prefixes);
  const isFixed = !isCallersOwn(head, run);
  const own = heads.filter((seen) => isSameRelease(seen, run));
  if (own.length > 0) return own.find((seen) => isFixed || isRelated(prefixes, seen));

  const labelled = heads.find(({ pinned }) => !pinned);
  // Where labels choose the version, a call that names another is trying a draft. It takes no entry from anyone.
  if (run.pinned && labelled) return undefined;
  const before = labelled ?? heads[0];
  if (!before || isOlder(run, before)) return undefined;
  const hasStoredText = run.promptRef !== null || head.some(({ kind }) => kind === "instructions");
  return hasStoredText || isRelated(prefixes, before) ? before : undefined;
}

/** Whether a caller's own head is an edit of one seen before: in the same conversation, or with most of the same text. */
function isRelated(prefixes: Prefix[], seen: SeenHead): boolean {
  if (prefixes.some(({ kind }) => kind === "history") && seen.firstMessage === firstMessageOf(prefixes))
    return true;
  const head = headOf(prefixes);
  // Unrelated calls often have the same tools.
  const text = head.filter(({ kind }) => kind !== "tool");
  const compared = text.length > 0 ? text : head;
  const digests = new Set(seen.digests);
  return tokensOf(compared.filter(({ digest }) => digests.has(shortHash(digest)))) * 2 >= tokensOf(compared);
}

/** An older version that is still being called, as beside a canary or in a session, is no release. */
function isOlder(run: Release, before: Release): boolean {
  const versionOf = ({ promptRef }: Release): number => parseReference(promptRef ?? "").version ?? 0;
  return versionOf(run) < versionOf(before) || compareAgents(run, before) < 0;
}

function blame(
  block: Prefix | undefined,
  before: SeenHead,
  run: RunRelease,
): { by: string } & Pick<MissCause, "variables" | "release"> {
  const { promptRef, agentId, agentVersion } = run;
  const isNewPrompt = promptRef !== null && promptRef !== before.promptRef;
  const isNewAgent = compareAgents(run, before) > 0;
  const isAgentsBlock = block?.kind === "instructions" || (!isNewPrompt && block?.stability !== "variables");
  if (agentId && isNewAgent && isAgentsBlock) {
    const release = `agent:${agentId}@v${agentVersion}`;
    return { by: `with version ${agentVersion} of the agent, after version ${before.agentVersion}`, release };
  }
  if (isNewPrompt)
    return { by: `with the release ${promptRef}, after ${before.promptRef}`, release: promptRef };

  const variables = block?.variables;
  if (!variables?.length) return { by: "since an earlier call", release: undefined };
  const release = before.variesSince;
  const names = variables.map((variable) => `"${variable}"`).join(" or ");
  const since = release ? `. The system text has had variables since the release ${release}` : "";
  return { by: `with the variable ${names}${since}`, variables, release };
}
