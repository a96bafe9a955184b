import { z } from "zod";
import { Text } from "../core/lib/text.ts";
import { Effort, FallbackModels } from "../core/models/catalog.ts";
import { Tool } from "../core/prompts/definition.ts";
import { Breaks, DryRun } from "./breaks.ts";
import { AgentId, id, Metadata, Name, pageOf, pageQuery, SOME_FIELD, Timestamp, UserId } from "./common.ts";
import { HostedFields, HostedInput } from "./hosted.ts";

/** What an agent's version holds, beside the base API's fixed fields. */
export const AgentConfig = z.object({
  instructions: z.string(),
  model: z.string(),
  fallbackModels: z.array(z.string()),
  effort: Effort.nullable(),
  maxTokens: z.number().nullable(),
  tools: z.array(Tool),
  ...HostedFields.shape,
});
export type AgentConfig = z.infer<typeof AgentConfig>;

export const Agent = z
  .object({
    id: id("ag"),
    tenantId: id("ten"),
    name: z.string(),
    isDefault: z.boolean(),
    status: z.enum(["active", "disabled"]),
    version: z.number(),
    ...AgentConfig.shape,
    userId: z.string(),
    metadata: Metadata,
    etag: z.string(),
    createdAt: Timestamp,
    updatedAt: Timestamp,
  })
  .meta({ id: "Agent" });
export type Agent = z.infer<typeof Agent>;

export const UpdatedAgent = Agent.extend({ breaks: Breaks });
export type UpdatedAgent = z.infer<typeof UpdatedAgent>;

const writable = z
  .strictObject({
    name: Name,
    instructions: Text,
    model: z.string().trim().min(1).max(200).nullable(),
    fallbackModels: FallbackModels.nullable(),
    effort: Effort.nullable(),
    maxTokens: z.int().positive().nullable(),
    // A string names one of the base API's hosted tools, and is refused by name.
    tools: z.array(z.union([Tool, z.string()])).max(128),
    metadata: Metadata,
    ...HostedInput.shape,
  })
  .partial();

export const AgentCreate = writable.extend({ name: Name, userId: UserId.optional() });
export type AgentCreate = z.infer<typeof AgentCreate>;

export const AgentUpdate = writable.extend({ dryRun: DryRun }).refine(...SOME_FIELD);
export type AgentUpdate = z.infer<typeof AgentUpdate>;

export const AgentParams = z.object({ agentId: AgentId });
export const AgentsQuery = z.strictObject({
  userId: UserId.optional(),
  workspaceId: z.string().optional(),
  ...pageQuery(100, 100),
});
export const AgentDeleteQuery = z.object({ includeArtifacts: z.enum(["true", "false"]).optional() });

/** `agents` repeats `data` for the base API's earlier SDKs. */
export const AgentPage = pageOf(Agent).extend({ agents: z.array(Agent) });
