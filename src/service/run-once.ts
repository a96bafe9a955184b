import type { GenerationBody, GenerationResult } from "../contract/generation.ts";
import { PreambleError } from "../core/errors.ts";
import { sha256 } from "../core/lib/hash.ts";
import { canonicalJson } from "../core/lib/json.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import type { RunResult } from "../core/result/result.ts";
import { logError } from "../log.ts";
import { userFor } from "../store/access.ts";
import {
  claimKey,
  holderOf,
  type KeyClaim,
  keepAnswer,
  keptAnswer,
  releaseKey,
  renewKey,
} from "../store/kept-answers.ts";
import { RENEW_MS } from "../store/sessions/lease.ts";
import { retrying } from "../store/sessions/retry.ts";
import { sleep } from "../store/sleep.ts";
import type { ServiceContext } from "./context.ts";
import type { AgentAndPrompt } from "./resolve-call.ts";

/** About 40 seconds in all, in few enough looks to leave most of an invocation's 50 queries. */
const WAITS_MS = [50, 100, 200, 400, 800, 1000, 1500, 2000, 3000, 4000, 5000, 6000, 8000, 8000];
const KEEP_PAUSES = [200, 1000];
/** A caller who hangs up is likely to retry. This leaves time to record the run within the 30 seconds of `waitUntil`. */
const AFTER_HANG_UP_MS = 10_000;

export interface KeyedCall {
  idempotencyKey: string;
  runId: string;
  body: GenerationBody;
}

/** Returns the answer that the key already has, waiting for it if need be. Otherwise the key is now this run's. */
export async function claimOrReplay(
  { env: { DB: db }, tenant }: ServiceContext,
  { agent, versions }: AgentAndPrompt,
  { idempotencyKey, runId, body: { userId, ...body } }: KeyedCall,
): Promise<GenerationResult | undefined> {
  const claim: KeyClaim = {
    accountId: tenant.accountId,
    userId: userFor(tenant, userId) ?? "",
    keyHash: await sha256(idempotencyKey),
    digest: await sha256(canonicalJson({ ...body, agentId: agent.id })),
    runId,
    agentId: agent.id,
    promptId: versions[0]?.id ?? null,
  };
  let holder = await claimKey(db, claim);
  for (const wait of [...WAITS_MS, undefined]) {
    if (holder?.runId === runId) return undefined;
    if (holder && holder.digest !== claim.digest)
      throw new PreambleError(
        "message_id_conflict",
        "This Idempotency-Key was already used for another request. Use a new one.",
      );
    const json = holder?.answered && (await keptAnswer(db, holder.runId));
    if (json) return { ...parseJson(json), replayed: true };
    if (wait === undefined) break;
    await sleep(wait);
    holder = (await holderOf(db, claim)) ?? (await claimKey(db, claim));
  }
  const message = "The first request with this Idempotency-Key is still running. Try again for its answer.";
  throw new PreambleError("idempotency_key_busy", message, { details: { retryAfterSeconds: 1 } });
}

/** Makes the run that has claimed a key, and keeps its answer before the reply ends. A failure frees the key. */
export async function runAndKeep(
  db: D1Database,
  runId: string,
  hangUp: AbortSignal,
  run: (signal: AbortSignal) => Promise<RunResult>,
): Promise<RunResult> {
  const logAs = (event: string) => (error: unknown) => logError(event, error, { runId });
  const cancel = new AbortController();
  let grace: ReturnType<typeof setTimeout> | undefined;
  const onHangUp = (): void => {
    grace = setTimeout(() => cancel.abort(), AFTER_HANG_UP_MS);
  };
  if (hangUp.aborted) cancel.abort();
  hangUp.addEventListener("abort", onHangUp);
  const renewal = setInterval(() => renewKey(db, runId).catch(logAs("lease_renewal_failed")), RENEW_MS);
  try {
    const result = await run(cancel.signal);
    // `sent` is the whole input, files included, which an account has stored only if it keeps text.
    const { sent: _, ...answer } = result;
    // The answer is paid for, so the caller gets it even if it cannot be kept.
    await retrying(KEEP_PAUSES, () => keepAnswer(db, runId, JSON.stringify(answer))).catch(
      logAs("answer_not_kept"),
    );
    return result;
  } catch (error) {
    await releaseKey(db, runId).catch(logAs("lease_release_failed"));
    throw error;
  } finally {
    hangUp.removeEventListener("abort", onHangUp);
    clearTimeout(grace);
    clearInterval(renewal);
  }
}
