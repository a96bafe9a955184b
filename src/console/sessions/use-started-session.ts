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
      const now = started.value;
      // The user may have opened the session from the list before its first reply came.
      if (now && now.sessionId === openId) started.set(undefined);
      else if (!openId && now?.agentId === agentId) route(`/sessions/${agentId}/${now.sessionId}`, true);
    }
    const unseen = started.value?.sessionId;
    const turn = unseen ? chatOf(unseen).turn : undefined;
    // Unlike Back, the "New chat" link means another chat, unless the last one is still unanswered.
    const wantsAnother = !openId && turn?.status === "saved" && history.state?.firstTurnId !== turn.id;
    if (wantsAnother) started.set(undefined);
    follow();
    return started.subscribe(follow);
  }, [agentId, openId]);
}
