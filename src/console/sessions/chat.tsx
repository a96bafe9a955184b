import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLocation, useRoute } from "preact-iso/router";
import type { ChatRequest, Page as ListPage, Message } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { usePages } from "../hooks/use-pages.ts";
import { useQuery } from "../hooks/use-query.ts";
import { follow } from "../stream.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Empty } from "../ui/empty.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { More } from "../ui/more.tsx";
import { Page } from "../ui/page.tsx";
import { Composer, type Turn } from "./composer.tsx";
import { Bubble, MessageView, pendingCalls } from "./message.tsx";

const NO_MESSAGES: ListPage<Message> = { data: [], nextCursor: null };

/** With no session in the address, the first turn starts one. */
export function Chat(): VNode {
  const { agentId = "default", id } = useRoute().params;
  const { client, can } = useAccess();
  const { route } = useLocation();
  const [live, setLive] = useState<{ asked?: string; answer: string; id?: string }>();
  const end = useRef<HTMLDivElement>(null);
  const agent = useQuery((signal) => client.agents.get(agentId, { signal }), [agentId]).data;

  // Pages go back in time, so the list is kept newest first.
  const pages = usePages(
    async (cursor) => {
      const page = id ? await client.sessions.messages(id, { agentId, cursor }) : NO_MESSAGES;
      return { ...page, data: page.data.toReversed() };
    },
    [agentId, id],
  );
  const newest = pages.data?.[0];
  const stored = pages.data?.some((message) => message.id === live?.id);

  useLayoutEffect(() => end.current?.scrollIntoView({ block: "nearest" }), [newest?.id, live]);

  async function send(turn: Turn, signal: AbortSignal): Promise<void> {
    const request: ChatRequest = { ...turn, agentId, sessionId: id, signal };
    const asked = turn.message;
    setLive({ asked, answer: "" });
    try {
      const reply = await client.chat(request);
      // The session now exists, even if this turn fails. Open its address, unless the user has left this view.
      if (!id && end.current) route(`/sessions/${agentId}/${reply.sessionId}`, true);
      await follow(reply, (answer) => setLive({ asked, answer }));
      const { text, messageId } = await reply.result;
      setLive({ asked, answer: text, id: messageId });
      pages.reload();
    } catch (error) {
      setLive(undefined);
      throw error;
    }
  }

  const list = address("/sessions", { agent: agentId });
  const actions = id && (
    <>
      {can("write") && (
        <DeleteButton
          name="this session"
          onConfirm={() => client.sessions.delete(id, { agentId }).then(() => route(list))}
        >
          Its messages go with it. This cannot be undone.
        </DeleteButton>
      )}
      <LinkButton href={address("/runs", { sessionId: id })} icon="list">
        Runs
      </LinkButton>
    </>
  );

  return (
    <Page
      title={id ?? "New chat"}
      parent={["Sessions", list]}
      facts={agent && <Badge>{agent.name}</Badge>}
      actions={actions}
    >
      <div class="chat">
        <Loaded query={{ ...pages, loading: false }}>
          {(messages) => (
            <div class="stack" role="log" aria-label="Messages">
              <More action={pages.more} label="Show earlier messages" />
              {messages.length === 0 && !live && (
                <Empty icon="chat" title="Send a message to start the session" />
              )}
              {messages.toReversed().map((message) => (
                <MessageView key={message.id} message={message} />
              ))}
              {live?.asked && !stored && <Bubble from="user">{live.asked}</Bubble>}
              {live && !stored && (
                <Bubble from="assistant">
                  <p class={live.id ? undefined : "streaming"}>{live.answer}</p>
                </Bubble>
              )}
            </div>
          )}
        </Loaded>
        <div ref={end} class="chat-end" />
        {can("run") && pages.data && (
          <Composer chatId={id ?? agentId} calls={pendingCalls(newest)} send={send} />
        )}
      </div>
    </Page>
  );
}
