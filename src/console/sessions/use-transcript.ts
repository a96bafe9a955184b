import { useState } from "preact/hooks";
import type { Message } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useRefresh } from "../hooks/use-refresh.ts";

export interface Transcript {
  /** Oldest first. Absent until this session's have come. */
  messages: Message[] | undefined;
  /** They were read after this tab's last turn had ended. */
  isCurrent: boolean;
  error: unknown;
  loading: boolean;
  reload: () => void;
  /** Absent at the start of the session. */
  showEarlier?: () => void;
}

/** Reads the session again whenever `turnsEnded` changes, and on a return from another tab, which may have added to it. */
export function useTranscript(agentId: string, id: string | undefined, turnsEnded: number): Transcript {
  const { client } = useAccess();
  const [wanted, setWanted] = useState({ id, pages: 1 });
  const pages = wanted.id === id ? wanted.pages : 1;
  const { data, error, loading, reload } = useQuery(
    async (signal) => {
      const messages: Message[] = [];
      let cursor: string | undefined;
      for (let read = 0; id && read < pages && (read === 0 || cursor); read++) {
        const page = await client.sessions.messages(id, { agentId, cursor, signal });
        messages.unshift(...page.data);
        cursor = page.nextCursor ?? undefined;
      }
      return { id, turnsEnded, messages, hasEarlier: cursor !== undefined };
    },
    [agentId, id, turnsEnded, pages],
  );
  useRefresh(reload);

  // A query keeps its last answer while the next one loads, and that may be another session's.
  const own = data?.id === id ? data : undefined;
  return {
    messages: id ? own?.messages : [],
    isCurrent: !id || own?.turnsEnded === turnsEnded,
    error: loading ? undefined : error,
    loading,
    reload,
    showEarlier: own?.hasEarlier ? () => setWanted({ id, pages: pages + 1 }) : undefined,
  };
}
