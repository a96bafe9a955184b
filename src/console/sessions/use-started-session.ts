import { useLayoutEffect } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { chatOf } from "./chats.ts";
import { started } from "./send-turn.ts";

/** Takes a new chat to its session's address: as soon as it has one or, if the user had left by then, on their return. */
export function useStartedSession(agentId: string, openId: string | undefined): void {
  const { route } = useLocation();
  const firstTurnId = openId ? undefined : chatOf(agentId).turn?.id;
  useLayoutEffect(() => {
    if (firstTurnId) history.replaceState({ ...history.state, firstTurnId }, "");
  }, [firstTurnId]);

  useLayoutEffect(() => {
    function follow(): void {
      if (started.value?.agentId === agentId) route(`/sessions/${agentId}/${started.value.sessionId}`, true);
    }
    const unseen = started.value?.sessionId;
    const turn = unseen ? chatOf(unseen).turn : undefined;
    // Unlike Back, the "New chat" link means another chat, unless the last one is still unanswered.
    const wantsAnother = !openId && turn?.status === "saved" && history.state?.firstTurnId !== turn.id;
    if (unseen === openId || wantsAnother) started.set(undefined);
    if (openId) return;
    follow();
    return started.subscribe(follow);
  }, [agentId, openId]);
}
