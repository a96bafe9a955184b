import type { PromptVersion } from "../../client/index.ts";
import { canonicalJson } from "../../core/lib/json.ts";
import { PromptDefinition } from "../../core/prompts/definition.ts";
import { withLineFeeds } from "../../core/prompts/fingerprint.ts";
import type { FilePrompt } from "../../library/registry/registry.ts";
import { reorderedWarning, versionName } from "../folder.ts";

type Text = Pick<PromptVersion, "fingerprint" | "included">;

/** Line ends do not count, as git may change them. */
export function isSame(a: Text, b: Text): boolean {
  const included = (text: Text): string =>
    JSON.stringify(text.included.map(({ system }) => withLineFeeds(system)));
  return a.fingerprint === b.fingerprint && included(a) === included(b);
}

/** For a file that has a stored version's number and other text. `next` is the first free number, if known. */
export function explainMismatch(file: FilePrompt, stored: PromptVersion, next?: number): string {
  const fields = PromptDefinition.keyof().options.filter(
    (field) => canonicalJson(file.definition[field]) !== canonicalJson(stored.definition[field]),
  );
  // An include with no version follows the newest file, so it can change a file that nobody touched.
  const cure =
    fields.join() === "includes" && stored.definition.includes
      ? `To keep v${file.version} as it is, write includes: ${JSON.stringify(stored.definition.includes)}.`
      : `A version never changes: save the edit as ${next ? `v${next}` : "a new one"}, and restore this file.`;
  if (file.file.earlier && isSame(file.file.earlier, stored))
    return reorderedWarning(file, "The deployment").message;
  const where = fields.join(", ") || "the copied text of its includes";
  return `${versionName(file)} is stored as ${stored.fingerprint}, and the file is ${file.fingerprint}. They differ in ${where}. ${cure}`;
}
