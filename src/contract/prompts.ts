import { z } from "zod";
import { Finding } from "../core/check/finding.ts";
import { Copies, Included } from "../core/prompts/copies.ts";
import { PromptDefinition, Syntax } from "../core/prompts/definition.ts";
import { PromptDetails } from "../core/prompts/details.ts";
import { Breaks, DryRun } from "./breaks.ts";
import {
  AgentId,
  id,
  Metadata,
  pageOf,
  pageQuery,
  SOME_FIELD,
  Timestamp,
  UserId,
  VersionNumber,
  VersionParam,
} from "./common.ts";

const versionFacts = {
  version: z.number(),
  fingerprint: z.string(),
  ref: z.string().describe("name@vN+fingerprint"),
  variables: z.array(z.string()),
  note: z.string().optional(),
};

export const PromptVersion = z
  .object({
    promptId: id("prompt"),
    name: z.string(),
    ...versionFacts,
    hash: z.string(),
    definition: PromptDefinition,
    included: z.array(Included).describe("The text of its includes, as it was when they were pinned."),
    createdAt: Timestamp,
  })
  .meta({ id: "PromptVersion" });
export type PromptVersion = z.infer<typeof PromptVersion>;

/** A prompt with the definition of its newest version. */
export const Prompt = z
  .object({
    id: id("prompt"),
    tenantId: id("ten"),
    agentId: id("ag").nullable(),
    name: z.string(),
    description: z.string().optional(),
    tags: z.array(z.string()).optional(),
    ...PromptDefinition.shape,
    template: z.string().nullable(),
    syntax: Syntax,
    ...versionFacts,
    nameFloor: z
      .number()
      .describe("name@vN reaches only versions above this. The name had the others before."),
    labels: z.array(
      z.object({
        name: z.string(),
        version: z.number(),
        canary: z.object({ version: z.number(), percent: z.number() }).optional(),
      }),
    ),
    userId: z.string(),
    metadata: Metadata,
    etag: z.string(),
    createdAt: Timestamp,
    updatedAt: Timestamp,
  })
  .meta({ id: "Prompt" });
export type Prompt = z.infer<typeof Prompt>;

export const SavedPrompt = Prompt.extend({ warnings: z.array(Finding) });
export type SavedPrompt = z.infer<typeof SavedPrompt>;

export const UpdatedPrompt = SavedPrompt.extend({ breaks: Breaks });
export type UpdatedPrompt = z.infer<typeof UpdatedPrompt>;

export const SavedVersion = PromptVersion.extend({ warnings: z.array(Finding), breaks: Breaks });
export type SavedVersion = z.infer<typeof SavedVersion>;

const identity = {
  // Its length is a setting, and is checked with the definition.
  name: z.string().trim().min(1),
  agentId: AgentId.nullable().optional(),
  metadata: Metadata.optional(),
};

const copies = Copies.optional().describe(
  "The text of pinned includes, used where the source is not stored.",
);

export const PromptCreate = z.strictObject({
  ...identity,
  ...PromptDetails.shape,
  ...PromptDefinition.shape,
  copies,
  userId: UserId.optional(),
  version: VersionNumber.optional().describe("Defaults to the next number that this name has not had."),
});
export type PromptCreate = z.infer<typeof PromptCreate>;

const { shape } = PromptDefinition.extend(PromptDetails.shape);

/** An omitted field stays, and null removes it. */
export const PromptUpdate = z
  .strictObject({
    ...identity,
    description: shape.description.nullable(),
    tags: shape.tags.nullable(),
    note: shape.note.nullable().describe("For the version that this makes or, if it makes none, the newest."),
    messages: shape.messages.nullable(),
    template: shape.template.nullable(),
    system: shape.system.nullable(),
    syntax: shape.syntax.nullable(),
    untrusted: shape.untrusted.nullable(),
    constant: shape.constant.nullable(),
    includes: shape.includes.nullable(),
    examples: shape.examples.nullable(),
    tools: shape.tools.nullable(),
    output: shape.output.nullable(),
    model: shape.model.nullable(),
    fallbackModels: shape.fallbackModels.nullable(),
    maxTokens: shape.maxTokens.nullable(),
    effort: shape.effort.nullable(),
    dryRun: DryRun,
  })
  .partial()
  .refine(...SOME_FIELD);
export type PromptUpdate = z.infer<typeof PromptUpdate>;

/** A whole definition: nothing carries over from the version before. */
export const VersionCreate = PromptDefinition.extend({
  version: VersionNumber.optional(),
  note: shape.note,
  copies,
});
export type VersionCreate = z.infer<typeof VersionCreate>;

export const PromptCheck = VersionCreate.extend({
  name: identity.name.optional(),
  agentId: identity.agentId,
});
export type PromptCheck = z.infer<typeof PromptCheck>;

export const CheckedPrompt = z.object({
  fingerprint: z.string(),
  variables: z.array(z.string()),
  outputFields: z.array(z.string()).describe("The path of each field of the schema, as `cite` takes them."),
  warnings: z.array(Finding),
  promptsLeft: z.number().describe("How many more prompts the account has room for."),
});
export type CheckedPrompt = z.infer<typeof CheckedPrompt>;

export const PromptRef = z.string().min(1).max(2000);
export const PromptParams = z.object({ promptId: id("prompt") });
export const VersionParams = PromptParams.extend({ version: VersionParam });
export const VersionsQuery = z.strictObject(pageQuery(100));
export const ResolveQuery = z.strictObject({ ref: PromptRef });
export const PromptsQuery = z.strictObject({
  agentId: AgentId.optional(),
  userId: UserId.optional(),
  name: z.string().max(1000).optional(),
  tag: z.string().max(1000).optional(),
  ...pageQuery(100, 100),
});

/** `prompts` repeats `data` for the base API's earlier SDKs. */
export const PromptPage = pageOf(Prompt).extend({ prompts: z.array(Prompt) });
