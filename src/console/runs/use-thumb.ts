import { useLayoutEffect, useState } from "preact/hooks";
import type { RunWithText } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { watchWrite } from "../app/writes.ts";
import { KeptForms, useKeptForm } from "../hooks/kept-forms.ts";
import { useIsMounted } from "../hooks/use-is-mounted.ts";

/** A name of its own, so that a thumb never replaces a score that the app or a judge gave. */
export const THUMBS = "thumbs";

const drafts = new KeptForms<string>("comment");

/** Each run's latest save. The next waits for it, so that the last click is the one that stays. */
const saves = new Map<string, Promise<void>>();

interface Thumb {
  /** The comment, while it is unsaved. */
  draft: string | undefined;
  setDraft: (comment: string) => void;
  /** Saves the comment, and a thumb if one is given. */
  send: (value?: number) => Promise<void>;
  pending: boolean;
  error: unknown;
}

export function useThumb(
  { id: runId, scoreComments }: RunWithText,
  onScored: (run: RunWithText) => void,
): Thumb {
  const { client } = useAccess();
  const isMounted = useIsMounted();
  const draft = useKeptForm(drafts, runId);
  const [waiting, setWaiting] = useState(0);
  const [error, setError] = useState<unknown>();

  // A reload may have cut off the reply to a save.
  useLayoutEffect(() => {
    if (!saves.has(runId) && draft === (scoreComments[THUMBS] ?? "")) drafts.put(runId, undefined);
  }, [runId]);

  async function save(chosen: number | undefined): Promise<void> {
    // A score replaces both thumb and comment, so the one that was left alone is read first, and kept.
    const before = await client.runs.get(runId);
    const value = chosen ?? before.scores[THUMBS] ?? 0;
    const comment = (draft ?? before.scoreComments[THUMBS]) || undefined;
    const isStored = (run: RunWithText): boolean =>
      run.scores[THUMBS] === value && run.scoreComments[THUMBS] === comment;
    const failure = await client.runs.score(runId, { name: THUMBS, value, comment }).then(
      () => undefined,
      (thrown: unknown) => thrown,
    );
    // Also after a failure, which may be only the loss of the reply.
    const after = await client.runs.get(runId);
    onScored(after);
    if (failure && !isStored(after)) throw failure;
    if (drafts.value[runId] === draft) drafts.put(runId, undefined);
  }

  async function send(value?: number): Promise<void> {
    setWaiting((count) => count + 1);
    const turn = Promise.allSettled([saves.get(runId)]).then(() => save(value));
    saves.set(runId, turn);
    await watchWrite(`Your thumb on ${runId}`, isMounted, () => turn).then(
      () => setError(undefined),
      setError,
    );
    setWaiting((count) => count - 1);
  }

  const pending = waiting > 0;
  return {
    draft,
    setDraft: (comment) => drafts.put(runId, comment),
    send,
    pending,
    error: pending ? undefined : error,
  };
}
