import type { MessagesHeaders, PreambleField } from "../contract/messages.ts";
import { fallbacksOf } from "../core/compose/draft.ts";
import { blocksOf } from "../core/messages/blocks.ts";
import type { MessagesBody } from "../core/messages/body.ts";
import { digestOfBlock } from "../core/messages/measure.ts";
import { prepareBody } from "../core/messages/prepare.ts";
import { type Relayed, relay } from "../core/messages/relay.ts";
import { notConfigured, type ProviderOptions } from "../provider/anthropic.ts";
import { type Forwarded, forward, forwardCount, forwardMessage, HeldResponse } from "../provider/forward.ts";
import { userFor } from "../store/access.ts";
import type { ServiceContext } from "./context.ts";
import { type AgentAndPrompt, assertMayRun, runContext, toCall } from "./resolve-call.ts";

/** A request to the provider's own API, with what Preamble reads from it. */
export interface MessagesCall {
  body: MessagesBody;
  preamble: PreambleField | undefined;
  options: MessagesHeaders;
  forwarded: Forwarded;
}

export interface ProvidersAnswer {
  response: Response;
  promptRef: string | null;
}

/** Resolves with the provider's response as soon as it begins. The run is recorded when that ends. */
export async function createMessage(
  service: ServiceContext,
  found: AgentAndPrompt,
  request: MessagesCall,
  id: string,
): Promise<ProvidersAnswer> {
  assertMayRun(found);
  const provider = providerOf(service);
  // Preparing edits the body in place. The bytes that came are held on to only where they will be stored.
  const original = service.caller.account.keep_text ? request.body.bytes : undefined;
  const { call, entry, body, outputFields } = await prepare(service, found, request, true);
  const context = {
    ...runContext(service, found.reuse, { ...entry, messagesApi: true }),
    signal: request.forwarded.signal,
  };
  const fallbackModels = fallbacksOf(call);
  const { path, headers } = request.forwarded;

  const answer = Promise.withResolvers<Response>();
  let hasAnswered = false;
  const onResponse = (response: Response): void => {
    hasAnswered = true;
    answer.resolve(response);
  };
  const relayed: Relayed = {
    ...entry,
    id,
    body,
    outputFields,
    fallbackModels,
    read: {
      betas: headers.get("anthropic-beta") ?? undefined,
      keep: request.options["preamble-cache"] === "keep",
      tagged: context.tag !== undefined,
    },
    original,
    followsTemplate: call.prompt?.definition.template !== undefined,
    send: (pieces, options) =>
      forwardMessage(
        provider,
        { path, headers, body: pieces },
        { ...options, onResponse, hold: fallbackModels.length > 0 },
      ),
    countTokens: (pieces) => forwardCount(provider, { ...request.forwarded, body: pieces }),
    hasAnswered: () => hasAnswered,
  };
  service.waitUntil(
    relay(relayed, context).catch((error) =>
      error?.cause instanceof HeldResponse ? answer.resolve(error.cause.response) : answer.reject(error),
    ),
  );
  return { response: await answer.promise, promptRef: entry.promptRef };
}

/** Counts the body as it would be sent, with the account's tag and the stored prompt. It is free, and leaves no run. */
export async function countTokens(
  service: ServiceContext,
  found: AgentAndPrompt,
  request: MessagesCall,
): Promise<ProvidersAnswer> {
  const { body, entry } = await prepare(service, found, request, false);
  const response = await forward(providerOf(service), { ...request.forwarded, body: [body.bytes] });
  return { response, promptRef: entry.promptRef };
}

export function providerOf({ deployment }: Pick<ServiceContext, "deployment">): ProviderOptions {
  if (!deployment.providerOptions) throw notConfigured();
  return deployment.providerOptions;
}

/** The body as it is to be sent, and whom its run counts under. */
export async function prepare(
  service: ServiceContext,
  found: AgentAndPrompt,
  request: MessagesCall,
  generates: boolean,
) {
  const { tenant, caller, deployment } = service;
  const { "preamble-session": sessionId = null, "preamble-metadata": metadata } = request.options;
  const who = { userId: userFor(tenant, undefined) ?? "", sessionId };
  const hasCanary = found.versions.length > 1;
  const { call, entry } = await toCall(
    found,
    { ...request.preamble, metadata },
    who,
    hasCanary ? startOf(request) : undefined,
  );
  const options = { catalog: deployment.settings.catalog, tag: caller.account.tag ?? undefined, generates };
  return { call, entry, ...(await prepareBody(request.body, call, options)) };
}

/** The same on every call of one tool loop, which fails if a canary changes its prompt halfway. */
function startOf({ body, preamble }: MessagesCall): string {
  const opening = blocksOf(body).filter(({ message, place }) => message === 0 && place === "user");
  const digests = opening.map((block) => digestOfBlock(body, block));
  return JSON.stringify([preamble?.variables, digests]);
}
