import { verifyCitations } from "../../../src/core/grounding/verify.ts";

/** The report on one field with one quote. */
export function check(text, quote, value = true, options = {}) {
  const { report } = verifyCitations({
    value: { field: value },
    citations: [{ field: "field", quote }],
    documents: [{ id: "doc", text }],
    cite: { field: options },
  });
  return report.fields[0];
}
