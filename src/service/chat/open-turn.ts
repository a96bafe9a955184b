import type { ApiContext } from "../../api/route.ts";
import type { ChatBody } from "../../contract/chat.ts";
import type { StoredTurn } from "../../contract/sessions-stored.ts";
import { PreambleError } from "../../core/errors.ts";
import { userFor } from "../../store/access.ts";
import { Bodies, type BodyRef } from "../../store/sessions/bodies.ts";
import { readHistory } from "../../store/sessions/history.ts";
import { Lease } from "../../store/sessions/lease.ts";
import { openSession } from "../../store/sessions/open.ts";
import { findTarget } from "../resolve-call.ts";
import { claimsOf, earlierTurn, newSessionId } from "./idempotency.ts";
import { readInput } from "./input.ts";
import { newAnswer, type PendingAnswer } from "./run-turn.ts";

export interface TurnRequest {
  agentId: string;
  /** Absent for a new session. */
  sessionId?: string;
  body: ChatBody;
  idempotencyKey: string | undefined;
}

export interface StartedTurn extends PendingAnswer {
  location: string;
  continues: string | undefined;
  /** Frees the session after a failure. A new one goes altogether, unless the caller has been told its id. */
  abandon(announced: boolean): Promise<void>;
}

/** All that comes before any spend: the key, the input, the lease, the check for a retry, and the history. */
export async function openTurn(c: ApiContext, request: TurnRequest): Promise<StartedTurn> {
  const { body, idempotencyKey } = request;
  const found = await findTarget(c, "run", request.agentId, body);
  const { tenant, isolate } = c.var;
  const { id: agentId, version: agentVersion } = found.agent;
  const isNew = request.sessionId === undefined;
  const regenerates = body.trigger === "regenerate-message";
  if (isNew && regenerates) {
    throw new PreambleError(
      "invalid_request",
      "A new session has no answer to regenerate. Name the session.",
    );
  }
  const userId = userFor(tenant, body.userId) ?? "";
  const input = readInput(body);
  const claims = await claimsOf(body, input, idempotencyKey);
  const sessionId =
    request.sessionId ?? (await newSessionId([tenant.accountId, agentId, userId], idempotencyKey));
  const held = isolate.bodies.of(sessionId);

  const lease = new Lease(tenant.db, tenant.accountId, sessionId, (work) => c.executionCtx.waitUntil(work));
  let created = false;
  const started = {
    location: `/v1/agents/${agentId}/sessions/${sessionId}`,
    continues: input.continues,
    abandon: (announced: boolean) => lease.release({ discard: created && !announced }),
  };
  try {
    const needsCalls = input.toolResults.length > 0;
    const opened = await openSession(tenant, lease, {
      agentId,
      create: isNew ? { userId, metadata: body.metadata ?? {}, agentVersion } : undefined,
      regenerate: regenerates ? { answerId: body.messageId, wholeLoop: !needsCalls } : undefined,
      claims,
      held: [...held.keys()],
    });
    created = opened.created;
    const earlier = earlierTurn(claims, opened);
    if (earlier) {
      await lease.release();
      return { ...started, ...(await storedAnswer(c, earlier)) };
    }
    const { seq } = opened;
    if (seq === null) throw noSuchAnswer(body.messageId);
    const wanted = { next: input.load, refresh: body.refresh ?? false, needsCalls };
    const history = await readHistory(c.env.KV, opened, held, wanted);
    return {
      ...started,
      ...newAnswer(c, { body, found, input, claims, lease, opened: { ...opened, seq }, history }),
    };
  } catch (error) {
    await started.abandon(false);
    throw error;
  }
}

async function storedAnswer(c: ApiContext, ref: BodyRef): Promise<PendingAnswer> {
  const { answer } = (await Bodies.read(c.env, [ref])).get<StoredTurn>(ref.id);
  const result = { ...answer.result, replayed: true };
  return { turnId: result.id, messageId: result.messageId, get: async () => ({ ...answer, result }) };
}

function noSuchAnswer(messageId: string | undefined): PreambleError {
  const message = messageId
    ? `"${messageId}" is not an answer in this session.`
    : "The session has no answer yet.";
  return new PreambleError("message_not_found", `${message} There is nothing to regenerate.`, {
    param: "/messageId",
  });
}
