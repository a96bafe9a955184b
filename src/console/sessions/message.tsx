import type { ComponentChildren, VNode } from "preact";
import type { Message } from "../../client/index.ts";
import { json, money, plural } from "../format.ts";
import { CacheBadge } from "../runs/cache-report.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Notice } from "../ui/notice.tsx";
import { TextBlock } from "../ui/scroller.tsx";

type Part = Message["parts"][number];

export interface PendingCall {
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

export function Bubble({ from, children }: { from: Message["role"]; children: ComponentChildren }): VNode {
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
      {message.parts.map((part, index) => (
        <PartView key={index} part={part} />
      ))}
      {result?.warnings.map(({ message }) => (
        <Notice key={message} tone="warn">
          {message}
        </Notice>
      ))}
      {result && (
        <footer class="row small muted">
          <CacheBadge outcome={result.cache.outcome} />
          {money(result.costUsd)}
          {result.turnsLeftOut > 0 && <span>{plural(result.turnsLeftOut, "old turn")} left out</span>}
          <a href={`/runs/${result.id}`}>Run details</a>
        </footer>
      )}
    </Bubble>
  );
}

function PartView({ part }: { part: Part }): VNode {
  if (part.type === "text") return <p>{part.text}</p>;
  if (part.type === "file") return <Badge>Image: {part.filename ?? part.mediaType}</Badge>;
  if ("sourceId" in part) return <Badge>Source: {part.title}</Badge>;
  const [title, text] =
    part.type === "data-document"
      ? [`Document ${part.data.id}`, part.data.text]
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
