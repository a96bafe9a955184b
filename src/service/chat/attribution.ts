import type { StoredSetup } from "../../contract/sessions-stored.ts";
import type { LedgerEntry } from "../../store/ledger/entry.ts";
import type { Attribution, ResolvedCall } from "../resolve-call.ts";

export function originOf({ agentVersion, promptId, promptRef, label }: Attribution): StoredSetup["origin"] {
  return { agentVersion, promptId, promptRef, label };
}

/** A later turn counts under the prompt whose template it ran, else under the one whose text is in its prefix. */
export function laterEntry(
  { call, entry }: ResolvedCall,
  { setup, origin }: StoredSetup,
): Attribution & Pick<LedgerEntry, "prefixFrom"> {
  const { agentVersion, promptId, promptRef } = origin;
  const own = { ...entry, agentVersion, prefixFrom: { promptId, promptRef } };
  if (call.prompt?.definition.template !== undefined) return own;
  // The label may have moved since, but the text is still that of the version which the session took.
  if (call.prompt) return { ...own, promptRef };
  const { system, included, examples, messages } = setup;
  const hasPromptText = system.head || system.rest || examples || messages || included.length > 0;
  return hasPromptText ? { ...own, ...origin, pinned: true } : own;
}
