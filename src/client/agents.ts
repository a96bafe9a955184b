import type { Agent, AgentCreate, AgentsQuery, AgentUpdate, UpdatedAgent } from "../contract/agents.ts";
import type { AgentDeleteCheck } from "../contract/breaks.ts";
import type { ListQuery } from "../contract/common.ts";
import { type EditOptions, type Http, keyHeader, type Paged, path, type RequestOptions } from "./http.ts";

export function agents(http: Http) {
  return {
    /** A retry with the same `idempotencyKey` makes no second agent. */
    create: (body: AgentCreate, options?: RequestOptions & { idempotencyKey?: string }): Promise<Agent> =>
      http.json("POST", "/v1/agents", { ...options, body, headers: keyHeader(options?.idempotencyKey) }),
    get: (id: string, options?: RequestOptions): Promise<Agent> =>
      http.json("GET", path`/v1/agents/${id}`, options),
    getVersion: (id: string, version: number, options?: RequestOptions): Promise<Agent> =>
      http.json("GET", path`/v1/agents/${id}/versions/${version}`, options),
    list: (query?: ListQuery<typeof AgentsQuery>, options?: RequestOptions): Paged<Agent> =>
      http.list("/v1/agents", query, options),
    update: (id: string, body: AgentUpdate, options?: EditOptions): Promise<UpdatedAgent> =>
      http.json("PUT", path`/v1/agents/${id}`, { ...options, body }),
    disable: (id: string, options?: RequestOptions): Promise<Agent> =>
      http.json("POST", path`/v1/agents/${id}/disable`, options),
    enable: (id: string, options?: RequestOptions): Promise<Agent> =>
      http.json("POST", path`/v1/agents/${id}/enable`, options),
    /** The prompts that a delete would take with it, and the recent callers that it would break. */
    checkDelete: (id: string, options?: RequestOptions): Promise<AgentDeleteCheck> =>
      http.json("GET", path`/v1/agents/${id}/delete-check`, options),
    /** Its prompts and sessions go with it. */
    delete: (id: string, options?: RequestOptions): Promise<void> =>
      http.delete(path`/v1/agents/${id}`, options),
  };
}
