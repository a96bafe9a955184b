import type { Break } from "../../contract/breaks.ts";
import { PreambleError } from "../../core/errors.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import { describeBreak, type Fault } from "../../core/prompts/breaks.ts";
import { type Contract, contractOf } from "../../core/prompts/compatibility.ts";
import type { Position } from "../../core/prompts/position.ts";
import { compilePrompt } from "../../core/prompts/prompt.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import type { Caller } from "../ledger/callers.ts";
import { getPrompt, type PromptRow, sourceOf } from "../prompts/read.ts";
import type { Tenant } from "../write.ts";
import { callsByLabel, releaseFaults } from "./release.ts";
import { reportBreaks } from "./report.ts";

const BREAKS_IN_MESSAGE = 5;

export interface Move {
  /** The prompt, read at its newest version. */
  prompt: PromptRow;
  label: string;
  /** Undefined for a label that is new. */
  from: Position | undefined;
  /** Undefined for one that is being removed. */
  to: Position | undefined;
}

/** How a move would fail the calls of the last 30 days. Throws `not_found` if it names an unknown version. */
export async function breaksOfMove(tenant: Tenant, catalog: Catalog, move: Move): Promise<Break[]> {
  const { prompt, label, from, to } = move;
  // Without a production label, a bare name means the newest version.
  const newest: Position = { version: prompt.version, canary: null, ignoreVariables: [] };
  const [before, after] = [from ?? newest, to ?? newest];
  const contract = async (version: number, { ignoreVariables }: Position): Promise<Contract> => {
    const row = version === prompt.version ? prompt : await getPrompt(tenant, prompt.id, version);
    return contractOf(await compilePrompt(sourceOf(row)), ignoreVariables);
  };
  const [calls, current, candidates] = await Promise.all([
    callsByLabel(tenant, prompt.id, label),
    contract(before.version, before),
    Promise.all(versionsToCheck(move, after).map((version) => contract(version, after))),
  ]);
  return reportBreaks(tenant, [
    ...(to || calls.length === 0 ? [] : [removalFault(move, calls)]),
    ...(await releaseFaults(tenant, catalog, { agentId: prompt.agent_id, calls, current, candidates })),
  ]);
}

/** Only a version that gains traffic, or stops ignoring a variable, can break a caller that works today. */
function versionsToCheck({ label, from, to }: Move, after: Position): number[] {
  if (!to) return label === PRODUCTION ? [after.version] : [];
  const isStricter = from?.ignoreVariables.some((name) => !to.ignoreVariables.includes(name));
  const canaryGrows =
    to.canary?.version !== from?.canary?.version || (to.canary?.percent ?? 0) > (from?.canary?.percent ?? 0);
  return [
    ...(isStricter || to.version !== from?.version ? [to.version] : []),
    ...(to.canary && (isStricter || canaryGrows) ? [to.canary.version] : []),
  ];
}

function removalFault({ prompt, label }: Move, calls: Caller[]): Fault<Caller> {
  const bare =
    label === PRODUCTION ? ` The bare name would follow the newest version, v${prompt.version}.` : "";
  return {
    kind: "label_removed",
    version: null,
    name: null,
    message: `The label is in use, and "${prompt.name}@${label}" would no longer be found.${bare}`,
    calls,
  };
}

export function assertSafe({ prompt, label }: Move, breaks: Break[]): void {
  if (breaks.length === 0) return;
  const shown = breaks.slice(0, BREAKS_IN_MESSAGE).map(describeBreak);
  if (breaks.length > shown.length) shown.push("There is more in details.breaks.");
  const canIgnore = breaks.some(({ kind }) => kind === "variable_unknown");
  const cure = `Update the callers first, ${canIgnore ? "name the variables in ignoreVariables, " : ""}or send force.`;
  throw new PreambleError(
    "label_move_unsafe",
    `"${prompt.name}@${label}" was not changed, as recent callers would break. ${shown.join(" ")} ${cure}`,
    { details: { breaks } },
  );
}
