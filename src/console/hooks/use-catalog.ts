// The lists that pickers offer. A key that cannot read gets empty ones.
import type { Agent, Prompt } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { everyItem } from "./use-pages.ts";
import { type Query, useQuery } from "./use-query.ts";

export function usePrompts(): Query<Prompt[]> {
  const { client, can } = useAccess();
  return useQuery(async (signal) => {
    const prompts = can("read") ? await everyItem(client.prompts.list({}, { signal })) : [];
    return prompts.sort((a, b) => a.name.localeCompare(b.name));
  }, []);
}

export function useAgents(): Query<Agent[]> {
  const { client, can } = useAccess();
  return useQuery(async (signal) => (can("read") ? everyItem(client.agents.list({}, { signal })) : []), []);
}
