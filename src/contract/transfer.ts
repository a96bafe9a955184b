import { z } from "zod";
import { Text } from "../core/lib/text.ts";
import { Effort, FallbackModels } from "../core/models/catalog.ts";
import { Included } from "../core/prompts/copies.ts";
import { PromptDefinition, Tool } from "../core/prompts/definition.ts";
import { PromptDetails } from "../core/prompts/details.ts";
import { LabelName } from "../core/prompts/reference.ts";
import { AgentId, id, Metadata, Name, pageQuery, Timestamp, UserId } from "./common.ts";
import { Canary, IgnoreVariables, MAX_EARLIER } from "./labels.ts";

const Version = z.int().positive();
const Floor = z.int().nonnegative();
const PromptName = Text.min(1).refine((name) => name === name.trim(), "A name has no space at either end.");
const owned = { userId: UserId, metadata: Metadata, createdAt: Timestamp, updatedAt: Timestamp };

const AgentVersion = z.strictObject({
  version: Version,
  settings: z
    .strictObject({
      instructions: Text,
      model: z.string().min(1).max(200),
      fallbackModels: FallbackModels,
      effort: Effort,
      maxTokens: z.int().positive(),
      tools: z.array(Tool).max(128),
    })
    .partial(),
  createdAt: Timestamp,
});
export type AgentVersion = z.infer<typeof AgentVersion>;

const PromptVersion = z.strictObject({
  version: Version,
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  definition: PromptDefinition,
  included: z.array(Included),
  note: PromptDetails.shape.note,
  createdAt: Timestamp,
});
export type PromptVersion = z.infer<typeof PromptVersion>;

/**
 * An agent or a prompt carries its first version, so that none is ever stored without one.
 * The account's default agent is written as `default`, wherever it appears.
 */
export const CatalogRecord = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("agent"),
    id: AgentId,
    name: Name,
    status: z.enum(["active", "disabled"]),
    ...owned,
    first: AgentVersion,
  }),
  AgentVersion.extend({ type: z.literal("agentVersion"), agentId: AgentId }),
  z.strictObject({
    type: z.literal("prompt"),
    id: id("prompt"),
    name: PromptName,
    ...PromptDetails.omit({ note: true }).shape,
    nameFloor: Floor,
    agentId: AgentId.nullable(),
    ...owned,
    /** It may have taken its name, or its place under the limit, from a prompt that is earlier in the file. */
    changedDuringExport: z.literal(true).optional(),
    first: PromptVersion,
  }),
  PromptVersion.extend({ type: z.literal("promptVersion"), promptId: id("prompt") }),
  z.strictObject({
    type: z.literal("label"),
    promptId: id("prompt"),
    name: LabelName,
    version: Version,
    canary: Canary.nullable(),
    /** Of the main version, then the canary. An import checks them, so a label cannot point at different text. */
    hashes: z.array(z.string()).min(1).max(2),
    ignoreVariables: IgnoreVariables,
    earlier: z.array(Version).max(MAX_EARLIER),
    updatedAt: Timestamp,
  }),
  z.strictObject({
    type: z.literal("formerName"),
    name: PromptName,
    /** Absent for a name of the account. */
    userId: UserId.optional(),
    lastVersion: Version,
    promptId: id("prompt"),
    nameFloor: Floor,
  }),
]);
export type CatalogRecord = z.infer<typeof CatalogRecord>;
export type RecordOf<Type> = Extract<CatalogRecord, { type: Type }>;

export const ExportQuery = z.strictObject({ cursor: pageQuery(1).cursor });

export const ImportQuery = z.strictObject({
  line: z.coerce
    .number()
    .int()
    .positive()
    .optional()
    .describe(
      "The body is a part of a file, from this line on. Without it, the body must be a whole export.",
    ),
  skipConflicts: z
    .enum(["true", "false"])
    .optional()
    .describe("Pass over a record that differs from the account's, and list it, instead of stopping."),
});

export const ImportSummary = z.object({
  created: z.number(),
  unchanged: z.number().describe("Records that the account had already."),
  skipped: z.array(z.object({ line: z.number(), message: z.string() })),
});
export type ImportSummary = z.infer<typeof ImportSummary>;

export const ImportedPart = ImportSummary.extend({
  nextLine: z.number().nullable().describe("Unless null, send the rest again from this line."),
});
export type ImportedPart = z.infer<typeof ImportedPart>;
