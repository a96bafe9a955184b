import type { VNode } from "preact";
import type { Message } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { DocumentFields } from "../documents/document-fields.tsx";
import { MODIFIER, useShortcut } from "../hooks/use-shortcut.ts";
import { Button } from "../ui/button.tsx";
import { AreaField, Checkbox } from "../ui/field.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { type ChatState, changeDraft, chatOf, isUnderWay, MESSAGE } from "./chats.ts";
import { closedCalls, pendingCalls } from "./message.tsx";
import { sendTurn } from "./send-turn.ts";

interface Props {
  agentId: string;
  sessionId: string | undefined;
  chat: ChatState;
  messages: Message[];
  /** False until `messages` can say whether the model waits for a message or for tool results. */
  ready: boolean;
}

export function Composer({ agentId, sessionId, chat, messages, ready }: Props): VNode {
  const { client } = useAccess();
  const chatId = sessionId ?? agentId;
  const { draft, turn, lostDocuments } = chat;
  const calls = pendingCalls(messages.at(-1));
  const boxes =
    calls.length > 0
      ? calls.map(({ id, name }) => ({ id, label: `Result of ${name}` }))
      : [{ id: MESSAGE, label: "Message" }];
  const usual = quotesByDefault(
    messages,
    draft.documents.length > 0 || Boolean(turn?.draft.documents.length),
  );
  const mayQuote = usual !== undefined;
  const quotes = draft.quotes ?? usual ?? false;
  const maySend = ready && !isUnderWay(turn) && boxes.every(({ id }) => draft.texts[id]?.trim());
  const closed = closedCalls(messages);
  const unsent = Object.entries(draft.texts).filter(
    ([box, text]) => closed.has(box) && text?.trim() && text !== closed.get(box),
  );
  const mayResend = Object.keys(turn?.draft.texts ?? {}).every((box) => !closed.has(box));
  const isInterrupted =
    mayResend &&
    turn?.status === "interrupted" &&
    Object.entries(turn.draft.texts).every(([box, text = ""]) => draft.texts[box]?.startsWith(text));

  function setText(box: string, text: string): void {
    changeDraft(chatId, { texts: { ...draft.texts, [box]: text } });
  }

  function send(): void {
    if (!maySend) return;
    const output = mayQuote && quotes ? ({ type: "text", cite: true } as const) : undefined;
    sendTurn(client, { agentId, sessionId, boxes: boxes.map(({ id }) => id), output });
  }
  useShortcut("Enter", send);

  return (
    <div class="save-bar">
      {mayResend && <ErrorNotice error={turn?.error} />}
      {isInterrupted && (
        <Notice tone="warn">
          This was cut off before its answer came. Send it again: it is stored only once.
        </Notice>
      )}
      {turn?.status === "overtaken" && MESSAGE in turn.draft.texts && (
        <Notice tone="warn">
          Your earlier try was answered after all, so this was not sent. Send it if you still want to.
        </Notice>
      )}
      {unsent.map(([id, text]) => (
        <Notice key={id} tone="warn" action={<Button onClick={() => setText(id, "")}>Dismiss</Button>}>
          The call no longer takes a result, so this was not sent: {text}
        </Notice>
      ))}
      {boxes.map(({ id, label }) => (
        <AreaField
          key={id}
          bare={id === MESSAGE}
          label={label}
          placeholder={label}
          rows={2}
          value={draft.texts[id] ?? ""}
          onValue={(text) => setText(id, text)}
        />
      ))}
      {calls.length === 0 && (
        <DocumentFields
          documents={draft.documents}
          lost={lostDocuments}
          onChange={(change) => changeDraft(chatId, { documents: change(chatOf(chatId).draft.documents) })}
        />
      )}
      <div class="row">
        <span class="muted small grow">
          {mayQuote ? (
            <Checkbox checked={quotes} onChecked={(quotes) => changeDraft(chatId, { quotes })}>
              Quote the documents
            </Checkbox>
          ) : (
            `${MODIFIER}+Enter sends`
          )}
        </span>
        {isUnderWay(turn) && (
          <Button icon="stop" onClick={turn.stop}>
            Stop
          </Button>
        )}
        <Button tone="primary" disabled={!maySend} onClick={send}>
          Send
        </Button>
      </div>
    </div>
  );
}

/** A session goes on as it was, unless this chat brings documents. Undefined where quotes cannot be asked for. */
function quotesByDefault(messages: Message[], bringsDocuments: boolean): boolean | undefined {
  const results = messages.flatMap((each) => (each.role === "assistant" ? each.metadata.result : []));
  // Asking sets the output to text, which must not replace the session's schema.
  if (results.some(({ object }) => object !== undefined)) return undefined;
  if (bringsDocuments || results.at(-1)?.citations) return true;
  const hasDocuments = messages.some(({ parts }) => parts.some(({ type }) => type === "data-document"));
  return hasDocuments ? false : undefined;
}
