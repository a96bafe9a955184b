import type { Marker } from "./cache/marker.ts";
import type { Call } from "./call.ts";
import { type ComposeContext, Composer } from "./compose/compose.ts";
import { draftCall } from "./compose/draft-call.ts";
import type { ComposedRequest } from "./compose/lay-out.ts";
import { textsOf } from "./documents/document.ts";
import { exchange } from "./exchange/exchange.ts";
import type { Requester } from "./exchange/requester.ts";
import { markersFor } from "./exchange/send-once.ts";
import { finish, finishFailed } from "./finish/finish.ts";
import { type RunState, startRun } from "./finish/record.ts";
import type { FollowUp } from "./output/repair.ts";
import type { Reply } from "./provider.ts";
import { toBody } from "./request/request.ts";
import { withoutFileData } from "./request/without-file-data.ts";
import type { DescribedRequest, Preview, RunResult, RunStart } from "./result/result.ts";
import type { RecordContext } from "./result/run-record.ts";

/** What the pipeline is given besides the call: everything that is not pure. */
export interface RunContext extends ComposeContext, RecordContext {
  /** The provider has begun a text answer. An object is held back, with no events, until it is verified. */
  onStart?: (start: RunStart) => void;
  onText?: (delta: string) => void;
  /** Adds `sent` to the result. */
  returnRequest?: boolean;
}

/** The one pipeline. Generation, chat, the command line, evals and benchmarks all come through here. */
export async function run(call: Call, context: RunContext): Promise<RunResult> {
  const draft = await draftCall(call, context.catalog, context.tag);
  const composer = new Composer(draft, context);
  const state = startRun(draft, composer, context);
  const requester = requesterFor(state, context);

  async function ask(repairs: FollowUp[] = []): Promise<Reply> {
    state.reply = await exchange(await composer.compose(repairs), context, requester);
    return state.reply;
  }

  try {
    const result = await finish(state, await ask(), ask);
    if (!context.returnRequest) return result;
    const sent = describe(composer.latest, composer.markers);
    return { ...result, sent: { ...sent, request: { ...withoutFileData(sent.request) } } };
  } catch (error) {
    throw finishFailed(state, error);
  }
}

/** The request that `run` would send. It calls no model. */
export async function preview(call: Call, context: RunContext): Promise<Preview> {
  const draft = await draftCall(call, context.catalog, context.tag);
  const request = await new Composer(draft, context).compose();
  const documents = textsOf(draft.documents.filter(({ mediaType, returnText }) => returnText ?? mediaType));
  return { ...request.start, ...describe(request, markersFor(request, context)), documents };
}

function describe(request: ComposedRequest, markers: Marker[]): DescribedRequest {
  const blocks = request.blocks.map(({ kind, name, tokens, place }) => {
    const isTurn = kind === "message" || kind === "message_variable";
    return { kind, name, tokens, ...(isTurn && { role: place === "assistant" ? place : ("user" as const) }) };
  });
  return { request: toBody(request, markers), blocks, cache: { markers } };
}

function requesterFor(state: RunState, context: RunContext): Requester<ComposedRequest> {
  const { draft, composer, attempts } = state;
  const { onStart, onText } = draft.output ? {} : context;
  return {
    spend: state,
    bodyOf: toBody,
    countTokens: (request) => context.provider.countTokens(toBody(request, []), context.signal),
    send: (request, markers, options) => context.provider.send(composer.toSend(request, markers), options),
    retries: true,
    fallbacks: draft.fallbacks,
    forModel: (model) => composer.forModel(model),
    shrink: (request, countedTokens) => composer.shrink(request, countedTokens),
    withoutThinking: (request) => composer.withoutThinking(request),
    hasAnswered: () => onText !== undefined && attempts.at(-1)?.firstTokenAt !== undefined,
    onBegin: (request) => onStart?.(request.start),
    onText,
  };
}
