import type { CallBody, GenerationBody } from "../contract/generation.ts";
import { learn } from "../core/cache/learn.ts";
import { newReuse, type Reuse } from "../core/cache/reuse.ts";
import type { Call } from "../core/call.ts";
import { PreambleError } from "../core/errors.ts";
import { sha256 } from "../core/lib/hash.ts";
import type { JsonObject } from "../core/lib/json.ts";
import { traitsOf } from "../core/prompts/call-traits.ts";
import type { RunContext } from "../core/run.ts";
import { userFor, visible } from "../store/access.ts";
import { describeAgent } from "../store/agents.ts";
import type { CatalogMatch } from "../store/catalog-cache.ts";
import type { CatalogQuery } from "../store/catalog-lookup.ts";
import type { LedgerEntry } from "../store/ledger/entry.ts";
import { checkResolved } from "../store/prompts/resolve.ts";
import type { Tenant } from "../store/write.ts";
import type { ServiceContext } from "./context.ts";
import { sharedGate } from "./fan-out.ts";
import { RunSpans } from "./run-spans.ts";
import { RunLimit } from "./spend-limit.ts";

type Version = CatalogMatch["versions"][number];

/** The agent and the prompt versions that a call names, all found and visible to its caller. */
export interface AgentAndPrompt extends CatalogMatch {
  agent: NonNullable<CatalogMatch["agent"]>;
}

/** What a run's ledger row says of who made it. */
export type Attribution = Pick<
  LedgerEntry,
  | "agentId"
  | "agentVersion"
  | "promptId"
  | "promptRef"
  | "label"
  | "samplingUnit"
  | "pinned"
  | "traits"
  | "messagesApi"
  | "variables"
  | "sessionId"
  | "userId"
  | "metadata"
>;

export interface ResolvedCall {
  call: Call;
  entry: Attribution;
}

/** Refuses a call whose agent or prompt does not exist, or belongs to another user. */
export function requireMatch(
  tenant: Tenant,
  { agentId, agentVersion, promptRef }: CatalogQuery,
  match: CatalogMatch | undefined,
): AgentAndPrompt {
  const agent = visible(match?.agent, tenant, describeAgent(agentId, agentVersion));
  const { versions = [], reuse = newReuse() } = match ?? {};
  if (promptRef !== undefined) checkResolved(promptRef, versions, tenant);
  return { agent, versions, reuse };
}

/** Turns a generation body into the two arguments of core's `run` or `preview`. */
export async function resolveCall(
  service: ServiceContext,
  found: AgentAndPrompt,
  { prompt: literal, question = literal, returnRequest, ...body }: GenerationBody,
  purpose: "run" | "preview",
): Promise<{ call: Call; context: RunContext }> {
  if (purpose === "run") assertMayRun(found);
  const userId = userFor(service.tenant, body.userId) ?? "";
  const isCanaryRun = purpose === "run" && found.versions.length > 1 && !userId;
  const burst =
    isCanaryRun && body.documents?.length
      ? await service.isolate.bursts.nameOf(body.documents, Date.now())
      : undefined;
  const { call, entry } = await toCall(found, { ...body, question }, { userId, sessionId: null }, burst);
  return { call, context: { ...runContext(service, found.reuse, entry), returnRequest } };
}

export async function toCall(
  { agent, versions: [main, canary] }: AgentAndPrompt,
  body: CallBody,
  { userId, sessionId }: Pick<Attribution, "userId" | "sessionId">,
  /** Keeps calls on one side of a canary when they name no user or session. */
  sameCanarySide?: string,
): Promise<ResolvedCall> {
  const { question, documents, output, maxTokens, budget, cache, metadata = {} } = body;
  const version = main && (await pickVersion(main, canary, userId || sessionId || sameCanarySide));
  const variables = withoutIgnored(body.variables, version);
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
      samplingUnit:
        sameCanarySide && !userId && !sessionId ? (await sha256(sameCanarySide)).slice(0, 8) : undefined,
      pinned: Boolean(version && !version.exact && !version.label),
      traits: traitsOf(body, version?.id, sessionId !== null),
      variables: Object.keys(body.variables ?? {}),
      sessionId,
      userId,
      metadata,
    },
  };
}

export function runContext(service: ServiceContext, reuse: Reuse, entry: Attribution): RunContext {
  const { tenant, caller, deployment, isolate, env } = service;
  const { accountId, keyId } = tenant;
  const owner = {
    ...entry,
    accountId,
    keyId,
    traceparent: service.traceparent,
    keepText: Boolean(caller.account.keep_text),
    retentionDays: deployment.settings.runRetentionDays,
    reserved: Boolean(caller.limit),
  };
  const limit = caller.limit && new RunLimit(service, caller.limit, owner);
  const trace = service.tracing && new RunSpans(service.tracing);
  return {
    limit,
    trace,
    keepText: owner.keepText,
    provider: deployment.provider,
    catalog: deployment.settings.catalog,
    reuse,
    gate: sharedGate(env.PREFIX_GATE, accountId, service.waitUntil),
    release: { agentId: entry.agentId, agentVersion: entry.agentVersion, pinned: entry.pinned },
    health: isolate.modelHealth,
    tag: caller.account.tag ?? undefined,
    record: (run) => {
      const recorded = { ...(limit?.settle(run) ?? run), ...owner };
      service.waitUntil(isolate.ledger.record(env, recorded));
      trace?.endRun(recorded);
      // The cached reuse summary is read again only once a minute, so this run is added to it now.
      learn(reuse, recorded, run.chat);
    },
  };
}

export function assertMayRun({ agent }: AgentAndPrompt): void {
  if (agent.status === "disabled") {
    throw new PreambleError("agent_disabled", `Agent ${agent.id} is disabled. Enable it to run it.`);
  }
}

/** Hashes the user or session, so each keeps its version, and raising the canary's share moves nobody back. */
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
function withoutIgnored(
  variables: JsonObject | undefined,
  version: Version | undefined,
): JsonObject | undefined {
  if (!variables || !version?.ignored.length) return variables;
  const { ignored, prompt } = version;
  return Object.fromEntries(
    Object.entries(variables).filter(([name]) => !ignored.includes(name) || prompt.variables.includes(name)),
  );
}
