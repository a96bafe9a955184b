import { z } from "zod";
import { PromptLimits } from "../core/prompts/definition.ts";
import { id, Name, pageQuery, SOME_FIELD, Timestamp } from "./common.ts";
import { Scope } from "./keys.ts";

export const Account = z
  .object({
    id: id("ten"),
    name: z.string(),
    /** Whether the ledger keeps each run's input and answer. */
    keepText: z.boolean(),
    webhookUrl: z.string().nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: "Account" });
export type Account = z.infer<typeof Account>;

export const AccountCreate = z.strictObject({ name: Name });
export type AccountCreate = z.infer<typeof AccountCreate>;

export const AccountsQuery = z.strictObject(pageQuery(100));

const WebhookUrl = z
  .url()
  .max(2000)
  .regex(
    /^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1)(:\d+)?(\/|$))/,
    "A webhook needs an https:// address.",
  );

export const AccountUpdate = z
  .strictObject({ name: Name, keepText: z.boolean(), webhookUrl: WebhookUrl.nullable() })
  .partial()
  .refine(...SOME_FIELD);
export type AccountUpdate = z.infer<typeof AccountUpdate>;

export const UpdatedAccount = Account.extend({
  webhookSecret: z.string().optional().describe("New each time that webhookUrl is set, and shown only then."),
});
export type UpdatedAccount = z.infer<typeof UpdatedAccount>;

/** The caller's account, key and deployment. */
export const OwnAccount = Account.extend({
  key: z.object({ id: z.string(), admin: z.boolean(), scopes: z.array(Scope) }),
  provider: z.enum(["anthropic", "simulator", "none"]),
  limits: PromptLimits.extend({ prompts: z.number() }),
});
export type OwnAccount = z.infer<typeof OwnAccount>;
