import type { JsonObject } from "../../core/lib/json.ts";
import { changedFields } from "../edits.ts";
import type { Change } from "../write.ts";
import { goesLive, type PromptRow, sourceOf, toVersion } from "./read.ts";

/** The audit entry of an edit. */
export function changeOf(before: PromptRow, after: PromptRow): Change {
  const { name, version, fingerprint } = toVersion(after);
  // A new version starts with a note of its own, which is no change to the one before.
  const fields = changedFields(fieldsOf(before), fieldsOf(after)).filter(
    (field) => field !== "note" || version === before.version,
  );
  const details = {
    name,
    version,
    fingerprint,
    ...(name !== before.name && { was: { name: before.name } }),
    // An older version that is filled in changes nothing about the newest.
    ...(fields.length > 0 && version >= before.version && { fields }),
    ...(goesLive(before, version) && { live: true }),
  };
  return { action: "prompt.update", subjectId: before.id, details };
}

function fieldsOf(row: PromptRow): JsonObject {
  const { description, tags, note, metadata, agent_id: agent } = row;
  return { ...sourceOf(row).definition, description, tags, note, metadata, agent };
}
