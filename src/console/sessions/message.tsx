import type { ComponentChildren, VNode } from "preact";
import type { Message, RunResult } from "../../client/index.ts";
import { CitationList, CitedText } from "../evidence/citations.tsx";
import { FieldList } from "../evidence/field-list.tsx";
import { fieldsOf } from "../evidence/fields.ts";
import { json, plural, price } from "../format.ts";
import { CacheBadge } from "../runs/cache-report.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Notice } from "../ui/notice.tsx";
import { TextBlock } from "../ui/scroller.tsx";
import { MESSAGE, type Turn } from "./chats.ts";

type Part = Message["parts"][number];

interface PendingCall {
  id: string;
  name: string;
}

function toolName(type: string): string {
  return type.slice("tool-".length);
}

export function pendingCalls(message: Message | undefined): PendingCall[] {
  const parts: Part[] = message?.parts ?? [];
  return parts.flatMap((part) =>
    "toolCallId" in part && part.state === "input-available"
      ? { id: part.toolCallId, name: toolName(part.type) }
      : [],
  );
}

/** The calls that no longer take a result, by id, with the one that each got. A later message closes a call too. */
export function closedCalls(messages: Message[]): Map<string, unknown> {
  const parts = messages.flatMap(({ parts }): Part[] => parts);
  const calls = new Map(
    parts.flatMap((part) => ("toolCallId" in part ? [[part.toolCallId, part.output]] : [])),
  );
  for (const { id } of pendingCalls(messages.at(-1))) calls.delete(id);
  return calls;
}

/** Tool results have no message of their own, so before the answer's id is known they go by their calls. */
export function holdsTurn(messages: Message[], { id, answerId, draft }: Turn): boolean {
  if (messages.some((message) => message.id === id || message.id === answerId)) return true;
  if (MESSAGE in draft.texts) return false;
  const results = closedCalls(messages);
  return Object.entries(draft.texts).every(([callId, text]) => results.get(callId) === text);
}

/** A turn that the transcript does not have yet. */
export function TurnView({ turn: { draft, status, answer } }: { turn: Turn }): VNode {
  const asked = draft.texts[MESSAGE];
  return (
    <>
      {asked && (
        <Bubble from="user">
          <p>{asked}</p>
          {draft.documents.map(({ id }) => (
            <p key={id} class="muted small">
              Document {id}
            </p>
          ))}
        </Bubble>
      )}
      <Bubble from="assistant">
        {status === "waiting" ? (
          <p class="muted">Waiting for this session's earlier turn to end…</p>
        ) : (
          <p class={status === "running" ? "streaming" : undefined}>{answer}</p>
        )}
      </Bubble>
    </>
  );
}

function Bubble({ from, children }: { from: Message["role"]; children: ComponentChildren }): VNode {
  return (
    <article class="message" data-from={from} aria-label={from === "user" ? "User" : "Assistant"}>
      {children}
    </article>
  );
}

export function MessageView({ message }: { message: Message }): VNode {
  const result = message.role === "assistant" ? message.metadata.result : undefined;
  return (
    <Bubble from={message.role}>
      {message.parts.map((part, index) =>
        result && part.type === "text" ? (
          <AnswerView key={index} result={result} />
        ) : (
          <PartView key={index} part={part} />
        ),
      )}
      {result?.warnings.map(({ message }) => (
        <Notice key={message} tone="warn">
          {message}
        </Notice>
      ))}
      {result && (
        <footer class="row small muted">
          <CacheBadge outcome={result.cache.outcome} />
          {price(result.costUsd)}
          {result.turnsLeftOut > 0 && <span>{plural(result.turnsLeftOut, "old turn")} left out</span>}
          <a href={`/runs/${result.id}`}>Run details</a>
        </footer>
      )}
    </Bubble>
  );
}

function AnswerView({ result }: { result: RunResult }): VNode {
  const { text, object, citations } = result;
  if (object !== undefined) {
    return (
      <Card flush>
        <FieldList fields={fieldsOf(result)} withQuotes />
      </Card>
    );
  }
  return (
    <>
      <p>
        <CitedText text={text} citations={citations} />
      </p>
      {citations && (
        <Card flush>
          <CitationList citations={citations} />
        </Card>
      )}
    </>
  );
}

function PartView({ part }: { part: Part }): VNode | null {
  if (part.type === "text") return <p>{part.text}</p>;
  if (part.type === "file") return <Badge>Image: {part.filename ?? part.mediaType}</Badge>;
  // The answer lists its citations, with those that were not found.
  if ("sourceId" in part) return null;
  const [title, text] =
    part.type === "data-document"
      ? [
          `Document ${part.data.id}`,
          part.data.text.trim() ? part.data.text : "It has no text. The model saw it as a picture.",
        ]
      : [
          `Called ${toolName(part.type)}`,
          json({ input: part.input, output: part.output, error: part.errorText }),
        ];
  return (
    <Card flush>
      <Disclosure summary={title} startOpen={"state" in part && part.state === "input-available"}>
        {() => <TextBlock label={title} text={text} />}
      </Disclosure>
    </Card>
  );
}
