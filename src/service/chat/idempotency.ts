import type { ChatBody } from "../../contract/chat.ts";
import type { Claim } from "../../contract/sessions-stored.ts";
import { PreambleError } from "../../core/errors.ts";
import { sha256 } from "../../core/lib/hash.ts";
import { newId } from "../../core/lib/ids.ts";
import { canonicalJson } from "../../core/lib/json.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import { digestOf } from "../../core/request/measure.ts";
import type { BodyRef } from "../../store/sessions/bodies.ts";
import type { OpenedSession } from "../../store/sessions/open.ts";
import { KEY_CLAIM } from "../../store/sessions/sql.ts";
import type { TurnInput } from "./input.ts";

/** The id is derived from the idempotency key, so a retry reaches the same session without a lookup. */
export async function newSessionId(owner: string[], key: string | undefined): Promise<string> {
  if (key === undefined) return newId("ss");
  const hash = BigInt(`0x${await sha256(JSON.stringify([...owner, key]))}`);
  return `ss_${hash.toString(36).slice(-16)}`;
}

/** The ids that identify a retry (messages, tool calls, the idempotency key), each with a digest of the input. */
export async function claimsOf(body: ChatBody, input: TurnInput, key: string | undefined): Promise<Claim[]> {
  const { promptId, variables, question, output, trigger, messageId = "" } = body;
  const { messages, images, toolResults } = input;
  const documents = input.files.length > 0 ? [...(body.documents ?? []), ...input.files] : body.documents;
  const parts = messages.map((message) => message.parts);
  const digest = await digestOf(
    canonicalJson({
      history: body.history,
      promptId,
      variables,
      question,
      documents,
      output,
      parts,
      images,
      toolResults,
    }),
  );
  const claims = [
    ...messages.map(({ id }) => `message:${id}`),
    ...toolResults.map(({ toolCallId }) => `tool call:${toolCallId}`),
  ].map((claim) => ({ claim, input: digest }));
  if (key === undefined) return claims;
  const intent = trigger === "regenerate-message" ? ` regenerate ${messageId}` : "";
  return [...claims, { claim: KEY_CLAIM + key, input: digest + intent }];
}

/** The turn that this request has already made, if it is a retry. A regenerate may reuse the ids that it replaces. */
export function earlierTurn(claims: Claim[], opened: OpenedSession, sessionId: string): BodyRef | undefined {
  const taken =
    opened.claims.find(({ claim }) => claim.startsWith(KEY_CLAIM)) ??
    opened.claims.find(({ seq }) => opened.seq !== null && seq < opened.seq);
  if (!taken) return undefined;
  const isSame = claims.some(({ claim, input }) => claim === taken.claim && input === taken.input);
  const isRegenerate = opened.replaces && !taken.claim.startsWith(KEY_CLAIM);
  if (isSame && taken.body && !isRegenerate) return parseJson(taken.body);
  const name = taken.claim.replace(/:(.*)/s, ' "$1"');
  const problem = taken.body ? "was already used for another turn" : "was used for a since regenerated turn";
  throw new PreambleError("message_id_conflict", `The ${name} ${problem} of this session. Use a new one.`, {
    details: { sessionId },
  });
}
