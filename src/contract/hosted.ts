import { z } from "zod";
import { PreambleError } from "../core/errors.ts";
import { JsonObject } from "../core/lib/json.ts";

/**
 * Agent fields of the base API that mean nothing here. Its SDK needs them in every response, so they
 * have these fixed values, and stay out of the core and the tables.
 */
export const HOSTED_FIELDS = {
  providerId: "prv_0000000000000000",
  workspaceId: "ws_0000000000000000",
  thinkingLevel: null,
  autoCompaction: false,
  compactionReserveTokens: 16_384,
  memoryInjectionEnabled: false,
  mcpConnectionIds: [],
  autoApprovalModel: null,
  avatarUrl: null,
  approvalInChat: { default: "full", overrides: [] },
  approvalInTasks: { default: "full", overrides: [] },
};

const writable = {
  providerId: z.string().nullable(),
  workspaceId: z.string(),
  thinkingLevel: z.string().nullable(),
  autoCompaction: z.boolean(),
  compactionReserveTokens: z.int().nonnegative(),
  memoryInjectionEnabled: z.boolean(),
  mcpConnectionIds: z.array(z.string()),
  autoApprovalModel: z.string().nullable(),
  approvalInChat: JsonObject,
  approvalInTasks: JsonObject,
};

export const HostedFields = z.object({ ...writable, avatarUrl: z.null() });
export const HostedInput = z.object({ ...writable, workspaceTier: z.string() }).partial();

export function unsupported(field: string, instead = "Leave it out."): PreambleError {
  return new PreambleError("unsupported_feature", `Preamble does not support ${field} as given. ${instead}`, {
    param: `/${field}`,
  });
}

/** A request may repeat a fixed value. One that asks for anything else is refused by name. */
export function refuseHostedFeatures(body: z.infer<typeof HostedInput>): void {
  const fixed: JsonObject = HOSTED_FIELDS;
  for (const field of HostedInput.keyof().options) {
    const asked = body[field] ?? fixed[field];
    if (JSON.stringify(asked) === JSON.stringify(fixed[field])) continue;
    throw unsupported(field, field === "thinkingLevel" ? "Set effort instead." : undefined);
  }
}
