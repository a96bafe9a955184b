import { sha256 } from "../../core/lib/hash.ts";

/** By column of `runs`: SQL for what erasure leaves of its value. Other columns stay, and so does the bill. */
export type Erased = Record<string, (value: string) => string>;

/** SQL for the sampling unit that marks an erased user's runs. */
export const ERASED_UNIT = "'erased'";

/** A user's run becomes one with no user. Its cache report loses what can name a document. */
export const WITHOUT_USER: Erased = {
  user_id: () => "''",
  session_id: () => "NULL",
  // One heavy user must not turn into many independent callers in a canary's verdict.
  sampling_unit: () => ERASED_UNIT,
  text: () => "NULL",
  detail: (value) => `json_remove(
    json_replace(${value}, '$.metadata', json('{}'), '$.cache.markers', json('[]'), '$.cache.reason', ''),
    '$.cache.block', '$.errorMessage', '$.repairs', '$.traceparent')`,
};

/** A run of a user's own prompt loses that prompt's name, whoever made it. */
export const WITHOUT_PROMPT: Erased = {
  prompt_ref: () => "NULL",
  detail: (value) =>
    `json_remove(json_replace(${value}, '$.cache.reason', ''), '$.cache.release', '$.errorMessage', '$.repairs')`,
};

/** How `erasures` names a user without keeping their id. */
export function userSubject(accountId: string, userId: string): Promise<string> {
  return sha256(`${accountId} ${userId}`);
}
