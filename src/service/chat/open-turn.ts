import { type ChatBody, LAST_ANSWER } from "../../contract/chat.ts";
import type { StoredTurn } from "../../contract/sessions-stored.ts";
import { type Document, MediaType, PDF_TYPE } from "../../core/documents/document.ts";
import { invalidField, PreambleError } from "../../core/errors.ts";
import { userFor } from "../../store/access.ts";
import { Bodies, type BodyRef } from "../../store/sessions/bodies.ts";
import { readHistory } from "../../store/sessions/history.ts";
import { Lease } from "../../store/sessions/lease.ts";
import { toMessages } from "../../store/sessions/messages.ts";
import { openSession } from "../../store/sessions/open.ts";
import type { ServiceContext } from "../context.ts";
import { type AgentAndPrompt, assertMayRun } from "../resolve-call.ts";
import { readGivenHistory } from "./given-history.ts";
import { claimsOf, earlierTurn, newSessionId } from "./idempotency.ts";
import { readInput, withFiles } from "./input.ts";
import { newAnswer, type PendingAnswer } from "./run-turn.ts";

export interface TurnRequest {
  /** Absent for a new session. */
  sessionId?: string;
  body: ChatBody;
  idempotencyKey: string | undefined;
}

export interface StartedTurn extends PendingAnswer {
  sessionId: string;
  continues: string | undefined;
  /** A new session is deleted if its first turn fails. Call this to keep it, once its id has been given out. */
  keepSession(): void;
}

/** Does all that comes before any spend. It takes the session's lease, which `answer` gives back however it ends. */
export async function openTurn(
  service: ServiceContext,
  found: AgentAndPrompt,
  request: TurnRequest,
): Promise<StartedTurn> {
  const { body, idempotencyKey } = request;
  assertMayRun(found);
  const { tenant, isolate } = service;
  const { id: agentId, version: agentVersion } = found.agent;
  const isNew = request.sessionId === undefined;
  const regenerates = body.trigger === "regenerate-message";
  if (isNew && regenerates) {
    throw new PreambleError(
      "invalid_request",
      "A new session has no answer to regenerate. Name the session.",
    );
  }
  const userId = userFor(tenant, body.userId);
  const input = readInput(body);
  const given = readGivenHistory(body.history ?? []);
  const claims = await claimsOf(body, input, idempotencyKey);
  const sessionId =
    request.sessionId ?? (await newSessionId([tenant.accountId, agentId, userId ?? ""], idempotencyKey));
  const held = isolate.bodies.of(sessionId);

  const lease = new Lease(tenant.db, tenant.accountId, sessionId, service.waitUntil);
  let discard = false;
  const releaseAndThrow = async (error: unknown): Promise<never> => {
    await lease.release({ discard });
    throw error;
  };
  const started = (pending: PendingAnswer): StartedTurn => ({
    ...pending,
    sessionId,
    continues: input.continues,
    answer: (listener) => pending.answer(listener).catch(releaseAndThrow),
    keepSession() {
      discard = false;
    },
  });
  try {
    const opened = await openSession(tenant, lease, {
      agentId,
      userId,
      create: isNew ? { metadata: body.metadata ?? {}, agentVersion } : undefined,
      regenerate: regenerates
        ? { answerId: body.messageId, wholeLoop: input.toolResults.length === 0 }
        : undefined,
      claims,
      held: [...held.keys()],
    });
    discard = opened.created;
    const earlier = earlierTurn(claims, opened, sessionId);
    if (earlier) {
      await lease.release();
      return started(await storedAnswer(service, earlier));
    }
    const { seq } = opened;
    if (seq === null) throw noSuchAnswer(body.messageId);
    if (given.length > 0 && (seq > 1 || opened.replaces))
      throw invalidField("/history", "The session has turns already. Send history only with its first.");
    const kept = !body.documents && opened.replaces ? await documentsOf(service, opened.replaces) : [];
    const isNotResent = ({ id }: Document): boolean => !input.files.some((file) => file.id === id);
    const documents = [...(body.documents ?? kept.filter(isNotResent)), ...input.files];
    const wanted = { next: withFiles(input.load, documents), refresh: body.refresh ?? false };
    const history = await readHistory(service.env, opened, held, wanted);
    const turn = {
      body: { ...body, documents },
      found,
      input,
      claims,
      lease,
      opened: { ...opened, seq },
      history,
      given,
    };
    return started(newAnswer(service, turn));
  } catch (error) {
    return releaseAndThrow(error);
  }
}

async function storedAnswer(service: ServiceContext, ref: BodyRef): Promise<PendingAnswer> {
  const { answer } = await readTurn(service, ref);
  const result = { ...answer.result, replayed: true };
  return { turnId: result.id, messageId: result.messageId, answer: async () => ({ ...answer, result }) };
}

/** The documents of a turn that is being regenerated. A browser never had them, so it cannot send them again. */
async function documentsOf(service: ServiceContext, ref: BodyRef): Promise<Document[]> {
  return toMessages(await readTurn(service, ref), []).flatMap(({ parts }) =>
    parts.flatMap((part): Document | [] => {
      if (part.type !== "data-document") return [];
      const { text, data, mediaType, ...names } = part.data;
      if (data === undefined) return { ...names, text };
      return {
        ...names,
        data,
        mediaType: MediaType.parse(mediaType),
        ...(mediaType === PDF_TYPE && { visual: true }),
      };
    }),
  );
}

async function readTurn(service: ServiceContext, ref: BodyRef): Promise<StoredTurn> {
  return (await Bodies.read(service.env, [ref])).get(ref.id);
}

function noSuchAnswer(messageId: string | undefined): PreambleError {
  const message =
    messageId && messageId !== LAST_ANSWER
      ? `"${messageId}" is not an answer in this session.`
      : "The session has no answer yet.";
  return new PreambleError("message_not_found", `${message} There is nothing to regenerate.`, {
    param: "/messageId",
  });
}
