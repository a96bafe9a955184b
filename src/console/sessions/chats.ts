// What the user has typed or sent in each chat. It is kept apart from the view, which may be left at any time.

import type { ChatRequest } from "../../client/index.ts";
import { fromKeptDocuments, holdsDocument, toKeptDocuments } from "../documents/kept-documents.ts";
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
  /** The message's id. An edit gets a new one, so the transcript shows which try was saved. */
  id: string;
  /** Shared by all tries, edited or not. The server saves only one of them. */
  idempotencyKey: string;
  draft: Draft;
  output: ChatRequest["output"];
  /**
   * `waiting` is for the session's earlier turn. A turn that `failed`, or was `interrupted` by a reload or a lost
   * connection, may still have been saved. One is `overtaken` if an earlier try, or another tab's tool result,
   * was saved in its place.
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

/** It is not yet known whether this turn is saved. */
export function isUnsettled(
  turn: Turn | undefined,
): turn is Turn & { status: Exclude<Turn["status"], "saved" | "overtaken"> } {
  return isUnderWay(turn) || isReturned(turn);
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

/** Ends each returned turn that proves to have been saved after all. A new chat's is kept apart from its session's. */
export function dropSavedTurns(isSaved: (turn: Turn) => boolean): void {
  for (const [id, { turn, draft }] of Object.entries(chats.value)) {
    if (isReturned(turn) && isSaved(turn))
      changeChat(id, {
        turn: undefined,
        lostDocuments: undefined,
        draft: withoutReturned(draft, turn.draft),
      });
  }
}

/** Takes what was sent out of the form again. A text that was edited stays. */
function withoutReturned(typed: Draft, sent: Draft): Draft {
  const rests = Object.entries(sent.texts).flatMap(([box, then = ""]) => {
    const now = typed.texts[box] ?? "";
    return now === then || now.startsWith(`${then}\n\n`) ? [[box, now.slice(then.length).trimStart()]] : [];
  });
  if (rests.length === 0) return typed;
  return {
    ...typed,
    texts: { ...typed.texts, ...Object.fromEntries(rests) },
    documents: typed.documents.filter((document) => !holdsDocument(sent.documents, document)),
  };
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
  if (!isUnsettled(turn)) return kept;
  const documents = toKeptDocuments(turn.draft.documents, draft.documents, withDocuments);
  const { id, idempotencyKey, output } = turn;
  const status = isUnderWay(turn) ? "interrupted" : turn.status;
  return {
    ...kept,
    turn: { id, idempotencyKey, output, draft: { ...turn.draft, documents }, status, answer: "" },
  };
}

function fromKept({ turn, ...chat }: ChatState): ChatState {
  if (!turn) return chat;
  const documents = fromKeptDocuments(turn.draft.documents, chat.draft.documents);
  return { ...chat, turn: { ...turn, draft: { ...turn.draft, documents } } };
}
