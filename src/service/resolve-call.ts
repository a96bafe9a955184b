import { type Need, signIn } from "../api/middleware/auth.ts";
import type { ApiContext } from "../api/route.ts";
import type { CallBody } from "../contract/generation.ts";
import { learn } from "../core/cache/learn.ts";
import { newReuse, type Reuse } from "../core/cache/reuse.ts";
import type { Call } from "../core/call.ts";
import { PreambleError } from "../core/errors.ts";
import { sha256 } from "../core/lib/hash.ts";
import type { JsonObject } from "../core/lib/json.ts";
import type { RunContext } from "../core/run.ts";
import { userFor, visible } from "../store/access.ts";
import { describeAgent } from "../store/agents.ts";
import type { Target } from "../store/catalog-cache.ts";
import type { LedgerEntry } from "../store/ledger/entry.ts";
import { checkResolved } from "../store/prompts/resolve.ts";

type Version = Target["versions"][number];

/** The agent and the prompt versions that a request names, once its key may use them. */
export interface Found extends Target {
  agent: NonNullable<Target["agent"]>;
}

/** What a run's ledger row says of who made it. */
export type Attribution = Pick<
  LedgerEntry,
  | "agentId"
  | "agentVersion"
  | "promptId"
  | "promptRef"
  | "label"
  | "pinned"
  | "variables"
  | "sessionId"
  | "userId"
  | "metadata"
>;

export interface ResolvedCall {
  call: Call;
  entry: Attribution;
}

/** The pipeline's first step: from a key, an agent id and a prompt reference to a call that can run. */
export async function resolveCall(
  c: ApiContext,
  need: Need,
  { agentId }: { agentId: string },
  body: CallBody,
): Promise<{ call: Call; context: RunContext }> {
  const found = await findTarget(c, need, agentId, body);
  const userId = userFor(c.var.tenant, body.userId) ?? "";
  const { call, entry } = await toCall(found, body, { userId, sessionId: null });
  return { call, context: runContext(c, found.reuse, entry) };
}

export async function findTarget(
  c: ApiContext,
  need: Need,
  agentId: string,
  { promptId: promptRef, version: agentVersion }: CallBody,
): Promise<Found> {
  const target = await signIn(c, need, { agentId, agentVersion, promptRef });
  const { tenant } = c.var;
  const agent = visible(target?.agent, tenant, describeAgent(agentId, agentVersion));
  const { versions = [], reuse = newReuse() } = target ?? {};
  if (promptRef !== undefined) checkResolved(promptRef, versions, tenant);
  if (need === "run") assertMayRun(c, agent);
  return { agent, versions, reuse };
}

export async function toCall(
  { agent, versions: [main, canary] }: Found,
  body: CallBody,
  { userId, sessionId }: Pick<Attribution, "userId" | "sessionId">,
): Promise<ResolvedCall> {
  const { question, documents, output, maxTokens, budget, cache, metadata = {} } = body;
  const version = main && (await pickVersion(main, canary, userId || sessionId));
  const variables = accepted(body.variables, version);
  return {
    call: {
      agent: agent.parsed,
      prompt: version?.prompt,
      variables,
      question,
      documents,
      output,
      maxTokens,
      budget,
      cache,
    },
    entry: {
      agentId: agent.id,
      agentVersion: agent.version,
      promptId: version?.id ?? null,
      promptRef: version?.prompt.ref ?? null,
      label: version?.label ?? null,
      pinned: Boolean(version && !version.exact && !version.label),
      variables: Object.keys(body.variables ?? {}),
      sessionId,
      userId,
      metadata,
    },
  };
}

export function runContext(c: ApiContext, reuse: Reuse, entry: Attribution): RunContext {
  const { tenant, caller, deployment, isolate } = c.var;
  return {
    provider: deployment.provider,
    catalog: deployment.settings.catalog,
    reuse,
    tag: caller.account.tag ?? undefined,
    record: (run) => {
      const { accountId, keyId } = tenant;
      const keepText = Boolean(caller.account.keep_text);
      // The entry waits for its batch, and should not hold whole documents in memory for nothing.
      const text = keepText ? run.text : { input: "", output: "" };
      const recorded = { ...run, ...entry, accountId, keyId, keepText, text };
      c.executionCtx.waitUntil(isolate.ledger.record(c.env, recorded));
      // The stored summary reaches this isolate up to a minute later, so its own copy learns at once.
      learn(reuse, recorded, entry.sessionId !== null);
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
async function pickVersion(main: Version, canary: Version | undefined, who: string | null): Promise<Version> {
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
