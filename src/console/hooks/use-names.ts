import { ADMIN_KEY_ID, ADMIN_KEY_NAME } from "../../contract/admin-key.ts";
import { useAccess } from "../app/access.ts";
import { useAgents } from "./use-catalog.ts";
import { useLookup } from "./use-lookup.ts";
import { everyItem } from "./use-pages.ts";
import { useQuery } from "./use-query.ts";

export interface Names {
  /** The account's keys, by id. */
  keys: Map<string, string>;
  /** The name of a key or an agent. One that is deleted, or not loaded yet, goes by its id. */
  of: (id: string) => string;
}

export function useNames(): Names {
  const { client } = useAccess();
  const keyList = useQuery((signal) => everyItem(client.keys.names({ limit: 100 }, { signal })), []);
  const agents = useLookup(useAgents()) ?? [];
  const listed = useLookup(keyList) ?? [];
  const namesakes = Map.groupBy(listed, ({ name }) => name);
  const keys = new Map([[ADMIN_KEY_ID, ADMIN_KEY_NAME]]);
  for (const { id, name, hint, revokedAt } of listed) {
    const isShared = namesakes.get(name)?.length !== 1;
    keys.set(id, `${name}${isShared ? ` …${hint}` : ""}${revokedAt ? " (revoked)" : ""}`);
  }
  return { keys, of: (id) => keys.get(id) ?? agents.find((agent) => agent.id === id)?.name ?? id };
}
