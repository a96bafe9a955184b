import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useLocation, useRoute } from "preact-iso/router";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { unlessGone } from "../editor/unless-gone.ts";
import { useFilteredQuery } from "../hooks/use-query.ts";
import { useTabStore } from "../tab-store.ts";
import { Badge } from "../ui/badge.tsx";
import { Button, LinkButton } from "../ui/button.tsx";
import { DeleteButton } from "../ui/delete-button.tsx";
import { Empty } from "../ui/empty.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { chatOf, chats, dropSavedTurns, forgetChat, isReturned, isUnderWay } from "./chats.ts";
import { Composer } from "./composer.tsx";
import { holdsTurn, MessageView, TurnView } from "./message.tsx";
import { useFollowEnd } from "./use-follow-end.ts";
import { useStartedSession } from "./use-started-session.ts";
import { useTranscript } from "./use-transcript.ts";

/** With no session in the address, the first turn starts one. */
export function Chat(): VNode {
  const { agentId = "default", id } = useRoute().params;
  const { client, can } = useAccess();
  const { path, route } = useLocation();
  const agent = useFilteredQuery((signal) => client.agents.get(agentId, { signal }), [agentId]).data;
  useTabStore(chats);
  const chatId = id ?? agentId;
  const chat = chatOf(chatId);
  const { turn } = chat;
  const transcript = useTranscript(agentId, id, chat.ended);
  const { messages } = transcript;

  const isStored = turn !== undefined && holdsTurn(messages ?? [], turn);
  const isArriving = turn?.status === "saved" && !isStored && !transcript.isCurrent;
  const live = !isStored && (isUnderWay(turn) || isArriving) ? turn : undefined;
  useStartedSession(agentId, id);
  useFollowEnd([chatId, turn?.id]);

  // Only the reply was lost, so there is nothing to send again.
  useLayoutEffect(() => dropSavedTurns((returned) => holdsTurn(messages ?? [], returned)));

  const list = address("/sessions", { agent: agentId });
  async function remove(sessionId: string): Promise<void> {
    await unlessGone(client.sessions.delete(sessionId, { agentId }));
    forgetChat(sessionId);
    if (location.pathname === path) route(list, true);
  }
  const actions = id && (
    <>
      {can("write") && (
        <DeleteButton key={id} name="this session" onConfirm={() => remove(id)}>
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
        <div class="stack" role="log" aria-label="Messages">
          {transcript.showEarlier && (
            <div class="more">
              <Button busy={transcript.loading} onClick={transcript.showEarlier}>
                Show earlier messages
              </Button>
            </div>
          )}
          {!messages && !live && !transcript.error && <Skeleton />}
          {messages?.length === 0 && !live && (
            <Empty icon="chat" title="Send a message to start the session" />
          )}
          {messages?.map((message) => (
            <MessageView key={message.id} message={message} />
          ))}
          {live && <TurnView turn={live} />}
          <ErrorNotice error={transcript.error} retry={transcript.reload} />
        </div>
        {can("run") && (
          <Composer
            agentId={agentId}
            sessionId={id}
            chat={chat}
            messages={messages ?? []}
            ready={(messages !== undefined && !isArriving) || isReturned(turn)}
          />
        )}
      </div>
    </Page>
  );
}
