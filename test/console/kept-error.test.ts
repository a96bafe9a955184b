import { expect, test } from "vitest";
import { describeKeptError } from "../../src/console/ui/describe-error.ts";

test("a kept error names the request's fields in words, and leaves other paths alone", () => {
  const message = "/maxTokens: At most 128000. /documents/0/data: Not application/pdf: send text.";
  expect(describeKeptError("validation_failed", message)).toBe(
    "Max tokens: At most 128000. Document 1, at data: Not application/pdf: send text.",
  );
  expect(describeKeptError("output_invalid", "/endDate: Missing.")).toBe("/endDate: Missing.");
});
