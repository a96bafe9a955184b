import type { ListQuery } from "../contract/common.ts";
import type {
  Message,
  MessagePage,
  MessagesQuery,
  Session,
  SessionDetail,
  SessionsQuery,
} from "../contract/sessions.ts";
import { type Http, type Paged, path, type RequestOptions } from "./http.ts";

/** `agentId` defaults to the account's default agent. */
export type SessionOptions = RequestOptions & { agentId?: string };

export function sessions(http: Http) {
  const messages = (
    id: string,
    { agentId = "default", signal, ...query }: SessionOptions & Partial<MessagesQuery> = {},
  ): Promise<MessagePage> =>
    http.json("GET", path`/v1/agents/${agentId}/sessions/${id}/messages`, { query, signal });

  return {
    /** Last updated first. */
    list: ({
      agentId = "default",
      signal,
      ...query
    }: SessionOptions & ListQuery<typeof SessionsQuery> = {}): Paged<Session> =>
      http.list(path`/v1/agents/${agentId}/sessions`, query, { signal }),
    get: (id: string, { agentId = "default", signal }: SessionOptions = {}): Promise<SessionDetail> =>
      http.json("GET", path`/v1/agents/${agentId}/sessions/${id}`, { signal }),
    /** The newest messages, oldest first. `cursor` goes back from there, and `after` forward. */
    messages,
    /** Every message, oldest first. */
    async transcript(id: string, options: SessionOptions = {}): Promise<Message[]> {
      const pages: Message[][] = [];
      let cursor: string | undefined;
      do {
        const page = await messages(id, { ...options, cursor, limit: 200 });
        pages.unshift(page.data);
        cursor = page.nextCursor ?? undefined;
      } while (cursor);
      return pages.flat();
    },
    delete: (id: string, { agentId = "default", signal }: SessionOptions = {}): Promise<void> =>
      http.delete(path`/v1/agents/${agentId}/sessions/${id}`, { signal }),
  };
}
