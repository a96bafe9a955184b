import type { Listener } from "../../api/reply/run-reply.ts";
import type { ApiContext } from "../../api/route.ts";
import type { ChatBody } from "../../contract/chat.ts";
import type { AnswerMetadata } from "../../contract/sessions.ts";
import type { Claim, StoredSetup, StoredTurn } from "../../contract/sessions-stored.ts";
import type { Call, FinishedTurn } from "../../core/call.ts";
import { modelIdOf } from "../../core/compose/draft.ts";
import { PreambleError } from "../../core/errors.ts";
import { newId } from "../../core/lib/ids.ts";
import { findModel } from "../../core/models/catalog.ts";
import type { RunStart } from "../../core/result/result.ts";
import { run } from "../../core/run.ts";
import { readReuse } from "../../store/reuse.ts";
import { toBody } from "../../store/sessions/bodies.ts";
import { commitTurn, copyToKv } from "../../store/sessions/commit.ts";
import type { History } from "../../store/sessions/history.ts";
import { type Lease, leaseLost } from "../../store/sessions/lease.ts";
import type { Opened } from "../../store/sessions/open.ts";
import { type Found, type ResolvedCall, runContext, toCall } from "../resolve-call.ts";
import { laterEntry, originOf } from "./attribution.ts";
import { assertKeepsPrefix, conversationOf, outputKeyOf, questionOf } from "./conversation.ts";
import type { TurnInput } from "./input.ts";
import { answerMetadata, toStoredTurn } from "./stored-turn.ts";

/** A turn that holds its session's lease and has read its history. */
export interface OpenTurn {
  body: ChatBody;
  found: Found;
  input: TurnInput;
  claims: Claim[];
  lease: Lease;
  opened: Opened & { seq: number };
  history: History;
}

/** An answer that is either stored or about to be made. */
export interface PendingAnswer {
  turnId: string;
  messageId: string;
  get(listener: Listener): Promise<AnswerMetadata>;
}

export function newAnswer(c: ApiContext, turn: OpenTurn): PendingAnswer {
  const ids = { turnId: newId("turn"), messageId: newId("msg") };
  return { ...ids, get: (listener) => runTurn(c, turn, ids, listener) };
}

/** Runs the pipeline on the session's history. The turn is committed before this resolves. */
async function runTurn(
  c: ApiContext,
  turn: OpenTurn,
  { turnId, messageId }: Omit<PendingAnswer, "get">,
  listener: Listener,
): Promise<AnswerMetadata> {
  const { input, lease, opened, history, found } = turn;
  const [tenantId, sessionId] = lease.session;
  const startedAt = Date.now();
  const fixed = history.setup?.value;
  const { call, entry } = await callFor(turn, sessionId);
  const model = findModel(fixed?.setup.model ?? modelIdOf(call), c.var.deployment.settings.catalog);
  const outputKey = await outputKeyOf(call, fixed?.setup);
  const conversation = await conversationOf(history, input, model, outputKey);

  let answer: AnswerMetadata | undefined;
  const commit = async (finished: FinishedTurn): Promise<void> => {
    if (listener.signal.aborted) throw new PreambleError("request_aborted", "The caller cancelled the turn.");
    const turnsLeftOut = history.leftOut + finished.turnsCut;
    const result = {
      ...inSession(finished.result, entry, history),
      sessionId,
      messageId,
      turnsLeftOut,
      replayed: false,
    };
    answer = answerMetadata(result, entry, tenantId, startedAt);
    const setup = fixed ?? { setup: finished.setup, origin: originOf(entry) };
    await save(c, turn, { ...(await toStoredTurn(finished, input, answer, model)), outputKey }, setup);
  };

  const lost = lease.keepAlive();
  const reuse = fixed ? readReuse(opened.reuse, fixed.origin.promptId) : found.reuse;
  await run(
    { ...call, conversation: { ...conversation, setup: fixed?.setup, commit } },
    {
      ...runContext(c, reuse, entry),
      id: turnId,
      signal: AbortSignal.any([listener.signal, lost]),
      onStart: (start) => listener.onStart(inSession(start, entry, history)),
      onText: listener.onText,
    },
  ).catch((error) => Promise.reject(lost.aborted ? leaseLost() : error));
  if (!answer) throw new Error("The run ended without its commit.");
  return answer;
}

async function callFor(
  { found, body, input, opened, history }: OpenTurn,
  sessionId: string,
): Promise<ResolvedCall> {
  const resolved = await toCall(
    found,
    { metadata: opened.metadata, ...body },
    { userId: opened.userId, sessionId },
  );
  const call: Call = { ...resolved.call, question: questionOf(resolved.call, input) };
  const fixed = history.setup?.value;
  if (!fixed) return { call, entry: resolved.entry };
  assertKeepsPrefix(resolved, fixed);
  return { call, entry: laterEntry(resolved, fixed) };
}

/** Adds what the pipeline cannot know: the prompt behind a stored prefix, and a cut made ahead of the budget. */
function inSession<Start extends RunStart>(
  start: Start,
  { promptRef }: ResolvedCall["entry"],
  { overLimits }: History,
): Start {
  if (overLimits === 0) return { ...start, promptRef };
  const message = `history: ${overLimits} more of the oldest turns left out, to keep within the limits on bytes, images and turns`;
  return { ...start, promptRef, warnings: [{ code: "trimmed", message }, ...start.warnings] };
}

async function save(c: ApiContext, turn: OpenTurn, stored: StoredTurn, setup: StoredSetup): Promise<void> {
  const { lease, opened, claims, history } = turn;
  const { id, sessionId, turnsLeftOut } = stored.answer.result;
  const body = await toBody(id, stored);
  const prefix = history.setup ?? (await toBody(`${id}.setup`, setup));
  const row = {
    seq: opened.seq,
    turn: stored,
    body,
    claims,
    origin: setup.origin,
    setup: "json" in prefix ? prefix : prefix.id,
  };
  await commitTurn(c.env.DB, lease, row, opened.replaces);
  c.executionCtx.waitUntil(copyToKv(c.env.KV, row));
  const stillSent = history.turns.slice(turnsLeftOut - history.leftOut);
  c.var.isolate.bodies.keep(sessionId, [prefix, ...stillSent, body]);
}
