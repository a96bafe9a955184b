import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { PreambleError, type ToolResult } from "../../client/index.ts";
import { useAction } from "../hooks/use-action.ts";
import { MODIFIER, useShortcut } from "../hooks/use-shortcut.ts";
import { Store, useStore } from "../store.ts";
import { Button } from "../ui/button.tsx";
import { AreaField } from "../ui/field.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import type { PendingCall } from "./message.tsx";

export type Turn = { message?: string; toolResults?: ToolResult[] };

/** What is typed and not sent, by chat. It survives a look at another view. */
const unsent = new Store<ReadonlyMap<string, string[]>>(new Map());

interface Props {
  /** The session, or before its first turn the agent. */
  chatId: string;
  /** While there are any, the model waits for their results and not for a message. */
  calls: PendingCall[];
  send: (turn: Turn, signal: AbortSignal) => Promise<void>;
}

export function Composer({ chatId, calls, send }: Props): VNode {
  const texts = useStore(unsent).get(chatId) ?? [];
  // A new chat gets its id while its first turn is under way.
  const latestId = useRef(chatId);
  latestId.current = chatId;
  const setTexts = (texts: string[]): void => unsent.set(new Map(unsent.value).set(latestId.current, texts));
  const stop = useRef<AbortController | null>(null);
  const labels = calls.length > 0 ? calls.map(({ name }) => `Result of ${name}`) : ["Message"];
  const filled = labels.every((_, index) => texts[index]?.trim());

  const action = useAction(async () => {
    if (!filled) return;
    stop.current = new AbortController();
    const toolResults = calls.map(({ id }, index) => ({ toolCallId: id, output: texts[index] }));
    setTexts([]);
    try {
      await send(calls.length > 0 ? { toolResults } : { message: texts[0] }, stop.current.signal);
    } catch (error) {
      // A turn that did not finish is not stored, so its text comes back, ahead of anything typed since.
      const typed = unsent.value.get(latestId.current) ?? [];
      setTexts(texts.map((text, index) => [text, typed[index]].filter(Boolean).join("\n\n")));
      if (!(error instanceof PreambleError && error.code === "request_aborted")) throw error;
    }
  });
  useShortcut("Enter", action.run);

  return (
    <div class="save-bar">
      <ErrorNotice error={action.error} />
      {labels.map((label, index) => (
        <AreaField
          key={index}
          bare={calls.length === 0}
          label={label}
          placeholder={label}
          rows={2}
          value={texts[index] ?? ""}
          onValue={(text) =>
            setTexts(labels.map((_, other) => (other === index ? text : (texts[other] ?? ""))))
          }
        />
      ))}
      <div class="row">
        <span class="muted small grow">{MODIFIER}+Enter sends</span>
        {action.pending && (
          <Button icon="stop" onClick={() => stop.current?.abort()}>
            Stop
          </Button>
        )}
        <Button tone="primary" disabled={!filled || action.pending} onClick={action.run}>
          Send
        </Button>
      </div>
    </div>
  );
}
