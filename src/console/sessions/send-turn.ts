import { type ChatAnswer, type ChatRequest, type Preamble, PreambleError } from "../../client/index.ts";
import { newId } from "../../core/lib/ids.ts";
import { toSend } from "../documents/read-files.ts";
import { Store } from "../store.ts";
import { follow } from "../stream.ts";
import { isUnanswered } from "../ui/describe-error.ts";
import {
  changeChat,
  chatOf,
  type Draft,
  forgetChat,
  isReturned,
  isUnderWay,
  isUnsettled,
  MESSAGE,
  type Turn,
  withReturned,
} from "./chats.ts";

/** The server waits five seconds for each. In a minute, even a turn that has died has let go of its session. */
const TRIES_WHILE_BUSY = 13;

export interface Sending {
  agentId: string;
  sessionId: string | undefined;
  /** The boxes that are sent: the message's, or one for each tool call. */
  boxes: string[];
  output: ChatRequest["output"];
}

/** The latest new chat to get a session, until a view has opened that. */
export const started = new Store<{ agentId: string; sessionId: string } | undefined>(undefined);

/** Sends a chat's draft. It never rejects: how the turn goes is written to the chat's state. */
export async function sendTurn(
  client: Preamble,
  { agentId, sessionId, boxes, output }: Sending,
): Promise<void> {
  let chatId = sessionId ?? agentId;
  const { draft, turn: earlier } = chatOf(chatId);
  if (isUnderWay(earlier)) return;
  const [sent, left] = split(draft, boxes);
  // The earlier try may have been saved with only its reply lost. Under its key, the server then repeats the answer
  // to the same draft, and refuses an edited one.
  const returned =
    isReturned(earlier) && boxes.some((box) => box in earlier.draft.texts) ? earlier : undefined;
  const repeated = returned && JSON.stringify(returned.draft) === JSON.stringify(sent) ? returned : undefined;
  const controller = new AbortController();
  const { signal } = controller;
  let turn: Turn = {
    id: repeated?.id ?? newId("msg"),
    idempotencyKey: returned?.idempotencyKey ?? newId("msg"),
    output: repeated ? repeated.output : output,
    draft: sent,
    status: "running",
    answer: "",
    stop: () => controller.abort(),
  };
  const update = (change: Partial<Turn>): void => {
    turn = { ...turn, ...change };
    changeChat(chatId, { turn });
  };
  function joinSession(id: string): void {
    if (chatId === id) return;
    chatId = id;
    // After a slow or lost reply, the user may have found the session and gone on there.
    const theirs = chatOf(id);
    const draft = withReturned(chatOf(agentId).draft, theirs.draft);
    changeChat(id, { draft, turn: isUnsettled(theirs.turn) ? theirs.turn : turn });
    forgetChat(agentId);
    started.set({ agentId, sessionId: id });
  }
  changeChat(chatId, { draft: left, turn, lostDocuments: undefined });

  let savedIn: string | undefined;
  try {
    const request = { ...requestFor(turn), agentId, sessionId, signal };
    const reply = await whenFree(
      () => client.chat(request),
      () => update({ status: "waiting" }),
    );
    update({ status: "running" });
    // A new session now exists, even if this turn fails. A chat holds one turn, so this one may have to end first.
    if (!isUnsettled(chatOf(reply.sessionId).turn)) joinSession(reply.sessionId);
    await follow(reply, (answer) => update({ answer }));
    const { text, messageId } = await reply.result;
    update({ status: "saved", answer: text, answerId: messageId });
    savedIn = reply.sessionId;
  } catch (error) {
    savedIn = sessionOfConflict(error);
    if (savedIn) update({ status: "overtaken" });
    else if (signal.aborted) update({ status: "failed" });
    else update({ status: isUnanswered(error) ? "interrupted" : "failed", error });
    changeChat(chatId, { draft: withReturned(chatOf(chatId).draft, sent) });
  }
  if (savedIn) joinSession(savedIn);
  changeChat(chatId, { ended: chatOf(chatId).ended + 1 });
}

function sessionOfConflict(error: unknown): string | undefined {
  const isConflict = error instanceof PreambleError && error.code === "message_id_conflict";
  return isConflict ? String(error.details?.sessionId) : undefined;
}

/** What goes, and what stays in the form. Documents go with a message. */
function split(draft: Draft, boxes: string[]): [sent: Draft, left: Draft] {
  const entries = Object.entries(draft.texts);
  const partOf = (isSent: boolean): Draft => ({
    texts: Object.fromEntries(entries.filter(([box]) => boxes.includes(box) === isSent)),
    documents: boxes.includes(MESSAGE) === isSent ? draft.documents : [],
    quotes: draft.quotes,
  });
  return [partOf(true), partOf(false)];
}

function requestFor({ id, idempotencyKey, draft: { texts, documents }, output }: Turn): ChatRequest {
  const shared = { idempotencyKey, output };
  const text = texts[MESSAGE];
  if (text === undefined)
    return {
      ...shared,
      toolResults: Object.entries(texts).map(([toolCallId, output]) => ({ toolCallId, output })),
    };
  return {
    ...shared,
    message: { id, role: "user", parts: [{ type: "text", text }] },
    documents: toSend(documents),
  };
}

/** Another tab's turn holds the session to its end. */
async function whenFree(send: () => Promise<ChatAnswer>, onBusy: () => void): Promise<ChatAnswer> {
  for (let tries = 1; ; tries++) {
    try {
      return await send();
    } catch (error) {
      const isBusy = error instanceof PreambleError && error.code === "session_busy";
      if (!isBusy || tries === TRIES_WHILE_BUSY) throw error;
    }
    onBusy();
  }
}
