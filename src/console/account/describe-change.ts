import type { AuditEntry } from "../../contract/audit.ts";
import { nameOfField } from "../ui/describe-error.ts";

/** An entry's summary, with the console's names for the API's fields: "changed max tokens" for "changed maxTokens". */
export function describeChange({ summary, details }: AuditEntry): string {
  if (!details.fields) return summary;
  return summary.replace(/(?<=[:,] changed )[\w, ]+$/, (fields) =>
    fields.replace(/\w+/g, (field) => nameOfField(`/${field}`).toLowerCase()),
  );
}
