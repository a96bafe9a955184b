import type { ChatBody } from "../../contract/chat.ts";
import type { AnswerMetadata } from "../../contract/sessions.ts";
import type { Claim, StoredSetup, StoredTurn } from "../../contract/sessions-stored.ts";
import type { Call, FinishedTurn } from "../../core/call.ts";
import { modelIdOf } from "../../core/compose/draft.ts";
import { thinkingContextOf } from "../../core/compose/history/thinking.ts";
import { PreambleError } from "../../core/errors.ts";
import { newId } from "../../core/lib/ids.ts";
import { findModel } from "../../core/models/catalog.ts";
import type { RunStart } from "../../core/result/result.ts";
import { run } from "../../core/run.ts";
import { readReuse } from "../../store/reuse.ts";
import { type Body, toBody } from "../../store/sessions/bodies.ts";
import { commitTurn, copyToKv, type NewTurn } from "../../store/sessions/commit.ts";
import type { History } from "../../store/sessions/history.ts";
import { type Lease, leaseLost } from "../../store/sessions/lease.ts";
import type { OpenedSession } from "../../store/sessions/open.ts";
import type { RunListener, ServiceContext } from "../context.ts";
import { type AgentAndPrompt, type ResolvedCall, runContext, toCall } from "../resolve-call.ts";
import { laterEntry, originOf } from "./attribution.ts";
import { assertKeepsPrefix, conversationOf, questionOf } from "./conversation.ts";
import { type Exchange, toGivenTurns } from "./given-history.ts";
import type { TurnInput } from "./input.ts";
import { answerMetadata, toStoredTurn } from "./stored-turn.ts";

/** A turn that holds its session's lease and has read its history. */
export interface LeasedTurn {
  body: ChatBody;
  found: AgentAndPrompt;
  input: TurnInput;
  claims: Claim[];
  lease: Lease;
  opened: OpenedSession & { seq: number };
  history: History;
  /** What was said before the session, if this is its first turn. */
  given: Exchange[];
}

/** An answer that is either stored or about to be made. */
export interface PendingAnswer {
  turnId: string;
  messageId: string;
  /** Resolves once the turn is saved. */
  answer(listener: RunListener): Promise<AnswerMetadata>;
}

export function newAnswer(service: ServiceContext, turn: LeasedTurn): PendingAnswer {
  const ids = { turnId: newId("turn"), messageId: newId("msg") };
  return { ...ids, answer: (listener) => runTurn(service, turn, ids, listener) };
}

/** Runs the pipeline on the session's history. The turn is committed before this resolves. */
async function runTurn(
  service: ServiceContext,
  turn: LeasedTurn,
  { turnId, messageId }: Omit<PendingAnswer, "answer">,
  listener: RunListener,
): Promise<AnswerMetadata> {
  const { input, lease, opened, history, found } = turn;
  const [tenantId, sessionId] = lease.session;
  const startedAt = Date.now();
  const fixed = history.setup?.value;
  const { call, entry } = await callFor(turn, sessionId);
  const model = findModel(fixed?.setup.model ?? modelIdOf(call), service.deployment.settings.catalog);
  const given = await toGivenTurns(turn.given, model, { entry, tenantId, sessionId });
  const past = { ...history, turns: [...given, ...history.turns] };
  const conversation = await conversationOf(past, input, model);

  let answer: AnswerMetadata | undefined;
  const commit = async (finished: FinishedTurn): Promise<void> => {
    if (listener.signal.aborted) throw new PreambleError("request_aborted", "The caller cancelled the turn.");
    const turnsLeftOut = history.leftOut + finished.turnsCut;
    const result = {
      ...withSessionFacts(finished.result, entry, history),
      sessionId,
      messageId,
      turnsLeftOut,
      replayed: false,
    };
    answer = answerMetadata(result, entry, tenantId, startedAt);
    const setup = fixed ?? { setup: finished.setup, origin: originOf(entry) };
    const thinking = await thinkingContextOf(finished, conversation.thinkingTurns);
    await save(
      service,
      turn,
      { ...(await toStoredTurn(finished, input, answer, model)), thinking },
      setup,
      given,
    );
  };

  const lost = lease.keepAlive();
  const reuse = fixed ? readReuse(opened.reuse, fixed.origin.promptId) : found.reuse;
  await run(
    { ...call, conversation: { ...conversation, setup: fixed?.setup, commit } },
    {
      ...runContext(service, reuse, entry),
      id: turnId,
      signal: AbortSignal.any([listener.signal, lost]),
      onStart: (start) => listener.onStart(withSessionFacts(start, entry, history)),
      onText: listener.onText,
    },
  ).catch((error) => Promise.reject(lost.aborted ? leaseLost() : error));
  if (!answer) throw new Error("The run ended without its commit.");
  return answer;
}

async function callFor(
  { found, body, input, opened, history }: LeasedTurn,
  sessionId: string,
): Promise<ResolvedCall> {
  const { metadata, userId } = opened;
  const resolved = await toCall(found, { metadata, ...body }, { userId, sessionId });
  const call: Call = { ...resolved.call, question: questionOf(resolved.call, input) };
  const fixed = history.setup?.value;
  if (!fixed) return { call, entry: resolved.entry };
  assertKeepsPrefix(resolved, fixed);
  return { call, entry: laterEntry(resolved, fixed) };
}

/** Adds what core cannot know: which prompt the stored prefix came from, and the turns that were never read. */
function withSessionFacts<Start extends RunStart>(
  start: Start,
  { promptRef }: ResolvedCall["entry"],
  { overLimits }: History,
): Start {
  if (overLimits === 0) return { ...start, promptRef };
  const message = `history: ${overLimits} more of the oldest turns left out, to keep within the limits on bytes, images and turns`;
  return { ...start, promptRef, warnings: [{ code: "trimmed", message }, ...start.warnings] };
}

async function save(
  service: ServiceContext,
  turn: LeasedTurn,
  stored: StoredTurn,
  setup: StoredSetup,
  given: (Body & { value: StoredTurn })[],
): Promise<void> {
  const { lease, opened, claims, history } = turn;
  const { id, sessionId, turnsLeftOut } = stored.answer.result;
  const prefix = history.setup ?? (await toBody(`${id}.setup`, setup));
  // An export may write the two as one record.
  const body = await toBody(id, stored, prefix.bytes);
  const rowAt = (index: number, turn: StoredTurn, body: Body, claims: Claim[]): NewTurn => ({
    seq: opened.seq + index,
    turn,
    body,
    claims,
    origin: setup.origin,
    setup: index === 0 && "json" in prefix ? prefix : prefix.id,
  });
  const row = rowAt(given.length, stored, body, claims);
  const earlier = given.map((each, index) => rowAt(index, each.value, each, []));
  await commitTurn(service.env.DB, lease, row, opened.replaces !== undefined, earlier);
  // The sweep copies the earlier turns, which may be more than one request should write.
  service.waitUntil(copyToKv(service.env.KV, row));
  const stillSent = history.turns.slice(turnsLeftOut - history.leftOut);
  service.isolate.bodies.keep(sessionId, [prefix, ...stillSent, body]);
}
