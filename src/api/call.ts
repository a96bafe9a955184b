import type { CallBody } from "../contract/generation.ts";
import type { Call } from "../core/call.ts";
import { PreambleError } from "../core/errors.ts";
import { sha256 } from "../core/hash.ts";
import type { JsonObject } from "../core/json.ts";
import type { RunContext } from "../core/run.ts";
import { userFor, visible } from "../store/access.ts";
import { describeAgent } from "../store/agents.ts";
import type { Target } from "../store/directory.ts";
import type { LedgerEntry } from "../store/ledger/entry.ts";
import { checkResolved } from "../store/prompts/resolve.ts";
import { type Need, signIn } from "./auth.ts";
import type { ApiContext } from "./route.ts";

type Version = Target["versions"][number];

export interface ResolvedCall {
  call: Call;
  context: RunContext;
  /** What the run's ledger row will say of who made it. It is read when the run ends. */
  entry: Pick<
    LedgerEntry,
    "agentId" | "agentVersion" | "promptId" | "label" | "sessionId" | "userId" | "metadata"
  >;
}

/** The pipeline's first step: from a key, an agent id and a prompt reference to a call that can run. */
export async function resolveCall(
  c: ApiContext,
  need: Need,
  { agentId, sessionId }: { agentId: string; sessionId?: string },
  body: CallBody,
): Promise<ResolvedCall> {
  const { promptId: promptRef, version: agentVersion, userId: named, metadata = {}, ...options } = body;
  const target = await signIn(c, need, { agentId, agentVersion, promptRef });
  const { tenant, caller, deployment, isolate } = c.var;
  const agent = visible(target?.agent, tenant, describeAgent(agentId, agentVersion));
  const userId = userFor(tenant, named) ?? "";
  const version =
    promptRef === undefined
      ? undefined
      : await pickVersion(
          checkResolved(promptRef, target?.versions ?? [], tenant),
          target?.versions[1],
          userId || sessionId,
        );
  if (need === "run") assertMayRun(c, agent);

  const entry = {
    agentId: agent.id,
    agentVersion: agent.version,
    promptId: version?.id ?? null,
    label: version?.label ?? null,
    sessionId: sessionId ?? null,
    userId,
    metadata,
  };
  return {
    entry,
    call: {
      ...options,
      agent: agent.parsed,
      prompt: version?.prompt,
      variables: accepted(body.variables, version),
    },
    context: {
      provider: deployment.provider,
      catalog: deployment.settings.catalog,
      reuse: target?.reuse,
      tag: caller.account.tag ?? undefined,
      record: (run) => {
        const { accountId, keyId } = tenant;
        const keepText = Boolean(caller.account.keep_text);
        const variables = Object.keys(body.variables ?? {});
        c.executionCtx.waitUntil(
          isolate.ledger.record(c.env, { ...run, ...entry, accountId, keyId, keepText, variables }),
        );
      },
    },
  };
}

function assertMayRun(c: ApiContext, agent: { id: string; status: string }): void {
  if (agent.status === "disabled") {
    throw new PreambleError("agent_disabled", `Agent ${agent.id} is disabled. Enable it to run it.`);
  }
  const { monthlyLimitUsd = null, spentThisMonthUsd = 0 } = c.var.caller.key ?? {};
  if (monthlyLimitUsd === null || spentThisMonthUsd < monthlyLimitUsd) return;
  const message = `This key has spent its monthly limit of ${monthlyLimitUsd} USD. Raise it, or wait for the next UTC month.`;
  throw new PreambleError("spend_limit_reached", message, {
    details: { monthlyLimitUsd, spentThisMonthUsd },
  });
}

/** A user, or else a session, has a fixed place in the split, so raising the share only adds to the canary's side. */
async function pickVersion(
  main: Version,
  canary: Version | undefined,
  who: string | undefined,
): Promise<Version> {
  if (!canary) return main;
  const place = who
    ? Number.parseInt((await sha256(`${main.id} ${canary.version} ${who}`)).slice(0, 8), 16) / 2 ** 32
    : Math.random();
  return place * 100 < (main.canary_percent ?? 0) ? canary : main;
}

/** Leaves out the variables that the label says to ignore, unless this version uses them. */
function accepted(variables: JsonObject | undefined, version: Version | undefined): JsonObject | undefined {
  if (!variables || !version?.ignored.length) return variables;
  const { ignored, prompt } = version;
  return Object.fromEntries(
    Object.entries(variables).filter(([name]) => !ignored.includes(name) || prompt.variables.includes(name)),
  );
}
