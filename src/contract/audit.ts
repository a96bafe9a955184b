import { z } from "zod";
import { JsonObject } from "../core/lib/json.ts";
import { pageQuery, Timestamp } from "./common.ts";

/** In place of a key, on the entry of a canary that was rolled back by itself. */
export const GUARD_KEY_ID = "guard";

export const AuditEntry = z
  .object({
    action: z.string().describe("Such as `label.move` or `key.revoke`."),
    subjectId: z.string().describe("The prompt, agent, key or account. For a label, its prompt."),
    summary: z.string().describe("The change in one line."),
    details: JsonObject.describe(
      "Names and numbers, never prompt text. `was` has the old values of an update.",
    ),
    accountId: z.string().describe("The admin key also sees what it did in other accounts."),
    accountName: z.string(),
    keyId: z.string().describe("`admin` for the admin key."),
    keyName: z.string(),
    userId: z.string().nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: "AuditEntry" });
export type AuditEntry = z.infer<typeof AuditEntry>;

const Filter = z.string().min(1).max(1000).optional();

export const AuditQuery = z.strictObject({
  subjectId: Filter,
  name: Filter.describe("The subject's name at the time. It finds deleted records too."),
  action: Filter.describe("An action such as `label.move`, or its first part, such as `label`."),
  keyId: Filter,
  ...pageQuery(200),
});
