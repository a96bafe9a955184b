import { z } from "zod";
import { id, Name, pageQuery, SOME_FIELD, Timestamp } from "./common.ts";

export const Scope = z.enum(["run", "read", "write", "messages"]);
export type Scope = z.infer<typeof Scope>;

const settings = {
  name: Name,
  scopes: z.array(Scope).min(1).max(Scope.options.length),
  monthlyLimitUsd: z.number().min(0).max(1_000_000).nullable(),
  requestsPerMinute: z.int().positive().nullable().describe("Null means the deployment's default."),
};

export const Key = z
  .object({
    id: id("key"),
    accountId: id("ten"),
    ...settings,
    hint: z.string().describe("The key's last four characters."),
    spentThisMonthUsd: z.number().describe("With the estimates for interrupted and lost runs."),
    createdAt: Timestamp,
    revokedAt: Timestamp.nullable(),
  })
  .meta({ id: "Key" });
export type Key = z.infer<typeof Key>;

export const NewKey = Key.extend({ key: z.string().describe("The secret. It is shown only now.") });
export type NewKey = z.infer<typeof NewKey>;

export const KeyCreate = z.strictObject({
  name: Name,
  accountId: id("ten").optional().describe("Defaults to the default account."),
  scopes: settings.scopes.default(["run"]),
  monthlyLimitUsd: settings.monthlyLimitUsd.default(null),
  requestsPerMinute: settings.requestsPerMinute.default(null),
});
export type KeyCreate = z.input<typeof KeyCreate>;

export const CreationHeaders = z.object({
  "idempotency-key": z
    .uuid("Expected a random UUID.")
    .optional()
    .describe("A random UUID. For a day, a repeat gets the first answer and creates nothing."),
});

export const KeyName = Key.pick({ id: true, name: true, hint: true, revokedAt: true });
export type KeyName = z.infer<typeof KeyName>;

export const KeyUpdate = z
  .strictObject(settings)
  .partial()
  .refine(...SOME_FIELD);
export type KeyUpdate = z.infer<typeof KeyUpdate>;

export const KeyParams = z.object({ keyId: id("key") });
export const KeyNamesQuery = z.strictObject(pageQuery(100));
export const KeysQuery = z.strictObject({ accountId: id("ten").optional(), ...pageQuery(100) });
