// What the user has typed or sent in each chat. It is kept apart from the view, which may be left at any time.

import type { ChatRequest } from "../../client/index.ts";
import { type InputDocument, withDocument } from "../documents/read-files.ts";
import { TabStore } from "../tab-store.ts";

/** The name of the message's box. A tool result's box goes by the id of its call. */
export const MESSAGE = "message";

export interface Draft {
  /** By the name of the box. */
  texts: Partial<Record<string, string>>;
  documents: InputDocument[];
  /** Whether the answer quotes its documents. Absent until the user has chosen. */
  quotes?: boolean;
}

export interface Turn {
  /** The message's id and the idempotency key. The server answers it once, however often it is sent. */
  id: string;
  /** An earlier try had this id and another draft, so a message with the id may be that one. */
  isEdited: boolean;
  draft: Draft;
  output: ChatRequest["output"];
  /**
   * `waiting` is for the session's earlier turn. A turn that `failed`, or was `interrupted` by a reload or a lost
   * connection, may still have been saved. If it was, an edit of it is `overtaken`.
   */
  status: "running" | "waiting" | "saved" | "failed" | "interrupted" | "overtaken";
  answer: string;
  /** The answer's id in the transcript, once it is saved. */
  answerId?: string;
  error?: unknown;
  stop?: () => void;
}

export interface ChatState {
  draft: Draft;
  /** The latest that this tab sent. */
  turn?: Turn;
  /** How many of its turns have ended, in any way. Each may have changed the transcript. */
  ended: number;
  /** The documents that the browser had no room to keep through a reload. */
  lostDocuments?: string[];
}

const UNTOUCHED: ChatState = { draft: { texts: {}, documents: [] }, ended: 0 };

/** By the session's id or, before its first turn, the agent's. */
export const chats = new TabStore<Record<string, ChatState>>(
  "chats",
  {},
  {
    toKept: (all, withDocuments) => mapChats(all, (chat) => toKept(chat, withDocuments)),
    fromKept: (all) => mapChats(all, fromKept),
  },
);

export function chatOf(id: string): ChatState {
  return (Object.hasOwn(chats.value, id) && chats.value[id]) || UNTOUCHED;
}

export function changeChat(id: string, change: Partial<ChatState>): void {
  chats.set({ ...chats.value, [id]: { ...chatOf(id), ...change } });
}

export function changeDraft(id: string, change: Partial<Draft>): void {
  changeChat(id, { draft: { ...chatOf(id).draft, ...change } });
}

export function forgetChat(id: string): void {
  const { [id]: _, ...others } = chats.value;
  chats.set(others);
}

export function isUnderWay(turn: Turn | undefined): turn is Turn & { status: "running" | "waiting" } {
  return turn?.status === "running" || turn?.status === "waiting";
}

/** Its text is back in the form. */
export function isReturned(turn: Turn | undefined): turn is Turn & { status: "failed" | "interrupted" } {
  return turn?.status === "failed" || turn?.status === "interrupted";
}

/** Puts what was sent back in the form, ahead of anything typed since. */
export function withReturned(typed: Draft, sent: Draft): Draft {
  const texts = Object.entries(sent.texts).map(([box, text]) => [
    box,
    [text, typed.texts[box]].filter(Boolean).join("\n\n"),
  ]);
  return {
    ...typed,
    texts: { ...typed.texts, ...Object.fromEntries(texts) },
    documents: typed.documents.reduce(withDocument, sent.documents),
  };
}

/** Takes it out again, when the turn proves to have been saved after all. A text that was edited stays. */
export function withoutReturned(typed: Draft, sent: Draft): Draft {
  const [now = "", then] = [typed.texts[MESSAGE], sent.texts[MESSAGE]];
  if (now !== then && !now.startsWith(`${then}\n\n`)) return typed;
  return {
    ...typed,
    texts: { ...typed.texts, [MESSAGE]: now.slice(then?.length).trimStart() },
    documents: typed.documents.filter((document) => !sent.documents.some((other) => isSame(document, other))),
  };
}

/** By content, since a reload makes copies. */
export function isSame<Value>(one: Value, other: Value): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

function mapChats(all: Record<string, ChatState>, change: (chat: ChatState) => ChatState): typeof all {
  return Object.fromEntries(Object.entries(all).map(([id, chat]) => [id, change(chat)]));
}

/** A reload closes the stream, which cancels the turn unless it has just been saved. */
function toKept({ turn, ...chat }: ChatState, withDocuments: boolean): ChatState {
  const draft = isUnderWay(turn) ? withReturned(chat.draft, turn.draft) : chat.draft;
  const lost = withDocuments ? [] : draft.documents.map(({ id }) => id);
  const kept: ChatState = {
    draft: withDocuments ? draft : { ...draft, documents: [] },
    ended: 0,
    lostDocuments: lost.length > 0 ? lost : chat.lostDocuments,
  };
  if (!isUnderWay(turn) && !isReturned(turn)) return kept;
  // The turn's documents are back in the draft, and a second copy would halve the room. So they go by name.
  const documents = turn.draft.documents.map((sent) =>
    withDocuments && !draft.documents.some((other) => isSame(sent, other)) ? sent : { id: sent.id },
  );
  const { id, isEdited, output } = turn;
  const status = isUnderWay(turn) ? "interrupted" : turn.status;
  return {
    ...kept,
    turn: { id, isEdited, output, draft: { ...turn.draft, documents }, status, answer: "" },
  };
}

function fromKept({ turn, ...chat }: ChatState): ChatState {
  if (!turn) return chat;
  const documents = turn.draft.documents.map((sent) => {
    const isName = sent.text === undefined && sent.data === undefined;
    return (isName && chat.draft.documents.find(({ id }) => id === sent.id)) || sent;
  });
  return { ...chat, turn: { ...turn, draft: { ...turn.draft, documents } } };
}
