import { useChat } from "@ai-sdk/react";
import { type ReactNode, useState } from "react";
import { sessionTransport } from "./transport.ts";

export function Chat(): ReactNode {
  const [transport] = useState(() => sessionTransport());
  const { messages, sendMessage, status, error } = useChat({ transport });
  return (
    <form action={(form) => void sendMessage({ text: String(form.get("text")) })}>
      {messages.map(({ id, role, parts }) => (
        <p key={id}>
          <b>{role}: </b>
          {parts.map((part) => (part.type === "text" ? part.text : "")).join("")}
        </p>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <input
        name="text"
        aria-label="Message"
        required
        disabled={status === "submitted" || status === "streaming"}
      />
    </form>
  );
}
